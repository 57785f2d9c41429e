package dev.forensics.cli.recording;

import dev.forensics.linux.Units;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.record.CommandRecording;
import dev.forensics.record.DeadlockWatch;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Tells a run that hangs from one that is slow: by its deadlock, or by a deadline that it learns from earlier runs. */
public final class HangWatch {
    private static final long LOOK_INTERVAL_MS = 100;
    private static final Duration FIRST_DEADLINE = Duration.ofMinutes(10);
    private static final Duration SHORTEST_DEADLINE = Duration.ofSeconds(10);
    private static final int TIMES_THE_LONGEST_RUN = 10;

    private final @Nullable Duration timeout;
    private @Nullable Duration longestRun;

    public HangWatch(@Nullable Duration timeout) {
        this.timeout = timeout;
    }

    private Duration deadline() {
        if (timeout != null) {
            return timeout;
        }
        return longestRun == null
                ? FIRST_DEADLINE
                : Collections.max(List.of(SHORTEST_DEADLINE, longestRun.multipliedBy(TIMES_THE_LONGEST_RUN)));
    }

    /** Returns how the run hangs, or nothing once {@code end} is complete. */
    public Optional<String> await(CommandRecording recording, CompletableFuture<Boolean> end) {
        DeadlockWatch deadlocks = new DeadlockWatch(recording.recorder());
        Duration deadline = deadline();
        Duration spent = Duration.ZERO;
        for (long lookedNs = System.nanoTime(); ; ) {
            boolean hasEnded = end.copy()
                    .completeOnTimeout(false, LOOK_INTERVAL_MS, TimeUnit.MILLISECONDS)
                    .join();
            long nowNs = System.nanoTime();
            // The time after a Ctrl-Z does not count.
            if (TaskStat.of(recording.pid()).filter(TaskStat::isStopped).isEmpty()) {
                spent = spent.plusNanos(nowNs - lookedNs);
            }
            lookedNs = nowNs;
            if (hasEnded) {
                longestRun = longestRun == null ? spent : Collections.max(List.of(longestRun, spent));
                return Optional.empty();
            } else if (deadlocks.seesDeadlock()) {
                return Optional.of("is deadlocked");
            } else if (spent.compareTo(deadline) > 0) {
                return Optional.of("has not ended after " + Units.formatDuration(deadline));
            }
        }
    }
}
