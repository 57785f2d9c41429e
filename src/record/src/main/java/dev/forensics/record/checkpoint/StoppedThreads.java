package dev.forensics.record.checkpoint;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.memory.HeldPages;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.List;
import java.util.Optional;

/** The registers and stacks of one process's threads, which even a blurred checkpoint has of one instant. */
record StoppedThreads(List<ThreadImage> threads, HeldPages stacks, long events, int missing) {
    private static final long RED_ZONE_BYTES = 128;
    private static final long ALL_STACKS_BYTES = 8 << 20;
    private static final long LEAST_STACK_BYTES = 8 << 10;
    /** For a stack whose end is not that of a mapping, such as a goroutine's. */
    private static final long UNBOUNDED_STACK_BYTES = 32 << 10;

    static int liveThreads(RecordedProcess process) {
        return process.agent.local(Abi.LOCAL_AT_LIVE_THREADS);
    }

    /** Behind a closed gate, those that have stopped. Empty if there are none, or if they may have run meanwhile. */
    static Optional<StoppedThreads> of(RecordedProcess process, List<MapsEntry> maps, boolean isAtRest) {
        // A waiter seems to run for a moment whenever it tries the gate.
        List<ThreadImage> threads = isAtRest ? process.agent.threads() : process.agent.stoppedThreads();
        long mostBytes = Math.max(LEAST_STACK_BYTES, ALL_STACKS_BYTES / Math.max(1, threads.size()));
        RangeSet.Builder stacks = new RangeSet.Builder();
        int index = 0;
        for (long top : threads.stream()
                .mapToLong(thread -> thread.registers().stackPointer())
                .sorted()
                .toArray()) {
            while (index < maps.size() && maps.get(index).end() <= top) {
                index++;
            }
            if (index < maps.size()
                    && maps.get(index).contains(top)
                    && !maps.get(index).shared()) {
                MapsEntry stack = maps.get(index);
                boolean hasGuard = index > 0
                        && maps.get(index - 1).end() == stack.start()
                        && maps.get(index - 1).protection() == 0;
                long bytes = stack.isStack() || hasGuard ? mostBytes : Math.min(mostBytes, UNBOUNDED_STACK_BYTES);
                stacks.add(
                        Math.max(stack.start(), Kernel.pageStart(top - RED_ZONE_BYTES)),
                        Math.min(stack.end(), Kernel.pageEnd(top + bytes)));
            }
        }
        int missing = isAtRest ? 0 : Math.max(0, liveThreads(process) - threads.size());
        StoppedThreads stopped = new StoppedThreads(
                threads, new HeldPages(process.memory, stacks.build()), process.slot.events(), missing);
        boolean hasStayed = process.awaitsFinalCheckpoint() || !process.gate.isForced();
        return threads.isEmpty() || !hasStayed || !process.agent.isPresent() ? Optional.empty() : Optional.of(stopped);
    }
}
