package dev.forensics.daemon.container;

import dev.forensics.linux.proc.ProcFiles;
import java.time.Duration;

/** Whether the OOM killer has just struck on this machine. A container's own count goes with its cgroup, at its end. */
public final class OomKills {
    private static final Duration RECENT = Duration.ofSeconds(3);

    private long count = ProcFiles.oomKills();
    private long changedNs = System.nanoTime() - RECENT.toNanos();

    /** A kill counts as recent from the first look after it, so this is due every few seconds. */
    synchronized void look() {
        long now = ProcFiles.oomKills();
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
