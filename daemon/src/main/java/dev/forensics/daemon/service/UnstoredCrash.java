package dev.forensics.daemon.service;

import dev.forensics.daemon.incident.CrashOutcome;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Remembers that a ring holds the only copy of a crash, because its seal failed. It outlasts the ring's recorders. */
final class UnstoredCrash {
    static final Duration FIRST_PAUSE = Duration.ofSeconds(5);
    private static final Duration LONGEST_PAUSE = Duration.ofHours(1);

    record Crash(Trigger trigger, CrashOutcome.Retry retry) {}

    private @Nullable Crash crash;
    private Duration pause = FIRST_PAUSE;
    private long dueNs;
    private @Nullable Long runningSinceNs;

    /** Each try may write a whole incident to a disk that is short of room. */
    static Duration after(Duration pause) {
        return Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
    }

    synchronized void note(Trigger trigger, CrashOutcome outcome, long nowNs) {
        CrashOutcome.Retry retry = outcome.retry();
        if (retry != null) {
            crash = new Crash(trigger, retry);
            pause = FIRST_PAUSE;
            dueNs = nowNs;
            runningSinceNs = null;
        } else if (outcome.isStored()) {
            forget();
        }
    }

    /** A whole window of later recording pushes the crash out of the ring. */
    synchronized void noteRunning(boolean isRunning, Duration window, long nowNs) {
        if (!isRunning) {
            runningSinceNs = null;
        } else if (runningSinceNs == null) {
            runningSinceNs = nowNs;
        } else if (nowNs - runningSinceNs > window.toNanos()) {
            forget();
        }
    }

    synchronized Optional<Crash> held() {
        return Optional.ofNullable(crash);
    }

    /** Whether it is time for another try, which this then counts. */
    synchronized boolean takeTurn(long nowNs) {
        if (crash == null || nowNs - dueNs < 0) {
            return false;
        }
        dueNs = nowNs + pause.toNanos();
        pause = after(pause);
        return true;
    }

    synchronized void forget() {
        crash = null;
    }
}
