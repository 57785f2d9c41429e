package dev.forensics.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.arena.AgentMemory;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Ends the exactness of groups at seeded moments, by the write with which any of their threads can end it. */
public final class ForcedSwitches implements AutoCloseable {
    /** The agent takes this for no limit. */
    public static final double NO_BUDGET = 0;

    private final AtomicInteger count = new AtomicInteger();
    private final Thread thread;
    private volatile boolean isClosed;

    public ForcedSwitches(long seed, long longestWaitNs, Supplier<List<Integer>> pids) {
        Random random = new Random(seed);
        thread = new Thread(() -> {
            while (!isClosed) {
                List<Integer> now = pids.get();
                LockSupport.parkNanos(random.nextLong(longestWaitNs));
                if (!now.isEmpty() && force(now.get(random.nextInt(now.size())))) {
                    count.incrementAndGet();
                }
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    /** False if the process's group was not exact, or the process is gone. */
    public static boolean force(int pid) {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            AgentMemory agent = new AgentMemory(memory);
            long slot = slotOf(agent);
            long group = Abi.ARENA_START
                    + Abi.ARENA_AT_GROUPS
                    + (long) memory.readInt(slot + Abi.PROCESS_AT_GROUP) * Abi.GROUP_SIZE;
            return agent.isHooked()
                    && memory.readInt(group + Abi.GROUP_AT_STATE) == Abi.GROUP_EXACT
                    && memory.writeInt(group + Abi.GROUP_AT_REASON, Abi.REASON_TOKEN_BUDGET)
                    && memory.writeInt(group + Abi.GROUP_AT_STATE, Abi.GROUP_OBSERVED);
        } catch (ForensicsException gone) {
            return false;
        }
    }

    /** Changes the budget by which a service's threads end exactness, and not that by which the recorder restores it. */
    public static void setBudget(int pid, double budget) {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            assertThat(memory.writeInt(Abi.ARENA_START + Abi.ARENA_AT_DELAY_BUDGET, (int) (budget * Abi.WHOLE_BUDGET)))
                    .isTrue();
        }
    }

    /** The address of the process's entry in the arena. */
    static long slotOf(AgentMemory agent) {
        return Abi.ARENA_START + Abi.ARENA_AT_PROCESSES + (long) agent.local(Abi.LOCAL_AT_SLOT) * Abi.PROCESS_SIZE;
    }

    public int count() {
        return count.get();
    }

    @Override
    public void close() {
        isClosed = true;
        LockSupport.unpark(thread);
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
