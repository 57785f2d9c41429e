package dev.forensics.daemon.container;

import dev.forensics.linux.proc.MemoryCounters;
import java.time.Duration;

/** Whether the OOM killer has just struck on this machine. A container's own count goes with its cgroup, at its end. */
public final class OomKills {
    private static final Duration RECENT = Duration.ofSeconds(3);

    private long count = countNow();
    private long changedNs = System.nanoTime() - RECENT.toNanos();

    private static long countNow() {
        return MemoryCounters.read().valueOf("oom_kill");
    }

    /** A kill counts as recent from the first look after it, so this is due every few seconds. */
    synchronized void look() {
        long now = countNow();
        if (now != count) {
            count = now;
            changedNs = System.nanoTime();
        }
    }

    public synchronized boolean isRecent() {
        look();
        return System.nanoTime() - changedNs < RECENT.toNanos();
    }
}
