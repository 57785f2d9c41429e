package dev.forensics.record.probe;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The return addresses that return probes have replaced with that of the kernel's trampoline. Replay has the real ones
 * until a checkpoint finds them. From then on it has the trampoline's too, and the agent logs where each return leads.
 */
public record ReplacedReturns(ProcessMemory memory, List<MapsEntry> maps, long trampoline) {
    /** Below the stack pointer, one is left behind by each function that was jumped out of. */
    private static final long DEAD_STACK_BYTES = 64 << 10;

    private static final long LIVE_STACK_BYTES = 8 << 20;
    private static final long HIGHEST_PAGE = 0x7fffffffe000L;

    /** Empty unless a probe has been hit in the process. */
    public static Optional<ReplacedReturns> in(
            ProcessMemory memory, List<MapsEntry> maps, List<MapsEntry> probeMappings) {
        return probeMappings.stream()
                .filter(entry -> entry.path().equals("[uprobes]"))
                .findFirst()
                .map(entry -> new ReplacedReturns(memory, maps, entry.start()));
    }

    public static boolean hasTrampolineInUsualPlace(ProcessMemory memory) {
        return memory.mapsOverlapping(HIGHEST_PAGE, HIGHEST_PAGE + 1).stream().anyMatch(MapsEntry::isForProbes);
    }

    /** Where they lie on one thread's stack. */
    public List<Long> slotsOf(Registers thread) {
        long stack = thread.stackPointer() & -Long.BYTES;
        List<Long> slots = new ArrayList<>();
        maps.stream().filter(entry -> entry.contains(stack)).forEach(entry -> {
            long start = Math.max(entry.start(), stack - DEAD_STACK_BYTES);
            ByteBuffer words =
                    memory.readBuffer(start, (int) (Math.min(entry.end(), stack + LIVE_STACK_BYTES) - start));
            for (int at = 0; at < words.limit(); at += Long.BYTES) {
                if (words.getLong(at) == trampoline) {
                    slots.add(start + at);
                }
            }
        });
        return slots;
    }

    /** Whether a thread has one that replay does not have. */
    public boolean hasUnknown(long block, Registers thread) {
        int count = Math.min(memory.readInt(block + Abi.THREAD_AT_REPLACED_RETURN_COUNT), Abi.MAX_REPLACED_RETURNS);
        List<Long> slots = slotsOf(thread);
        for (int index = 0; index < count; index++) {
            slots.remove((Long) memory.readLong(block + Abi.THREAD_AT_REPLACED_RETURNS + (long) index * Long.BYTES));
        }
        return slots.stream().anyMatch(slot -> slot >= thread.stackPointer());
    }

    /** For a checkpoint: tells each thread's agent of its own, and returns all. */
    public List<Long> announce() {
        AgentMemory agent = new AgentMemory(memory);
        List<Long> all = new ArrayList<>();
        agent.threadsByBlock().forEach((block, thread) -> {
            List<Long> slots = slotsOf(thread.registers());
            ByteBuffer live = ProcessMemory.littleEndian(Abi.MAX_REPLACED_RETURNS * Long.BYTES);
            slots.stream()
                    .filter(slot -> slot >= thread.registers().stackPointer())
                    .limit(Abi.MAX_REPLACED_RETURNS)
                    .forEach(live::putLong);
            memory.write(block + Abi.THREAD_AT_REPLACED_RETURNS, live.array(), 0, live.position());
            memory.writeInt(block + Abi.THREAD_AT_REPLACED_RETURN_COUNT, live.position() / Long.BYTES);
            all.addAll(slots);
        });
        return all;
    }
}
