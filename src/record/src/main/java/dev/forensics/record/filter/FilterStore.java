package dev.forensics.record.filter;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.seccomp.Filter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** An agent's copy of its threads' filters (see abi/filters.h). A stack of them is listed from the oldest. */
public final class FilterStore {
    private static final long ADDRESS = Abi.DATA_START + Abi.AGENT_DATA_AT_FILTERS;

    private final Map<Stacked, Integer> numbers = new HashMap<>();
    private final List<Stacked> filters = new ArrayList<>();
    private int stepCount;

    private record Stacked(int previous, Filter filter) {}

    /** Returns the number of the latest filter, which the thread's block gets. */
    public int add(List<Filter> stack) {
        int latest = 0;
        for (Filter filter : stack) {
            latest = numbers.computeIfAbsent(new Stacked(latest, filter), added -> {
                filters.add(added);
                stepCount += filter.instructions().size();
                return filters.size();
            });
        }
        if (filters.size() > Abi.MAX_FILTERS || stepCount > Abi.MAX_FILTER_STEPS) {
            throw new ForensicsException("the process has more seccomp filters than the agent has room for.");
        }
        return latest;
    }

    /** Before the agent starts, with the number for each of its threads. */
    public void write(ProcessMemory memory, List<Integer> latestOfThreads) {
        if (filters.isEmpty()) {
            return;
        }
        ByteBuffer list = ProcessMemory.littleEndian(filters.size() * Abi.FILTER_SIZE);
        ByteBuffer steps = ProcessMemory.littleEndian(stepCount * Long.BYTES);
        int at = 0;
        for (Stacked each : filters) {
            list.putInt(at + Abi.FILTER_AT_PREVIOUS, each.previous)
                    .putInt(at + Abi.FILTER_AT_FIRST_STEP, steps.position() / Long.BYTES)
                    .putInt(
                            at + Abi.FILTER_AT_LENGTH,
                            each.filter.instructions().size());
            steps.put(each.filter.encode());
            at += Abi.FILTER_SIZE;
        }
        memory.writeOrThrow(ADDRESS + Abi.FILTERS_AT_LIST, list.array());
        memory.writeOrThrow(ADDRESS + Abi.FILTERS_AT_STEPS, steps.array());
        memory.writeInt(ADDRESS + Abi.FILTERS_AT_COUNT, filters.size());
        memory.writeInt(ADDRESS + Abi.FILTERS_AT_STEP_COUNT, stepCount);
        for (int index = 0; index < latestOfThreads.size(); index++) {
            long block = Abi.THREADS_START + (long) index * Abi.THREAD_BLOCK_BYTES;
            memory.writeInt(block + Abi.THREAD_AT_FILTER, latestOfThreads.get(index));
        }
    }

    /** What a thread's agent believes. The process may have written anything there, which can only get it punished. */
    public static List<Filter> stackOf(ProcessMemory memory, long threadBlock) {
        List<Filter> stack = new ArrayList<>();
        int number = memory.readInt(threadBlock + Abi.THREAD_AT_FILTER);
        for (int room = Abi.MAX_FILTER_STEPS; number > 0 && number <= Abi.MAX_FILTERS; ) {
            ByteBuffer entry =
                    memory.readBuffer(ADDRESS + Abi.FILTERS_AT_LIST + (number - 1L) * Abi.FILTER_SIZE, Abi.FILTER_SIZE);
            int length = entry.getInt(Abi.FILTER_AT_LENGTH);
            if (length <= 0 || length > room) {
                return List.of();
            }
            long steps = ADDRESS + Abi.FILTERS_AT_STEPS + (long) entry.getInt(Abi.FILTER_AT_FIRST_STEP) * Long.BYTES;
            stack.add(
                    0,
                    Filter.decode(memory.readBuffer(steps, length * Long.BYTES).array()));
            room -= length;
            number = entry.getInt(Abi.FILTER_AT_PREVIOUS);
        }
        return stack.stream().allMatch(Filter::isWellFormed) ? stack : List.of();
    }
}
