package dev.forensics.replay.stream;

import dev.forensics.trace.manifest.Manifest.Stretch;
import java.util.Comparator;
import java.util.List;

/** How long some stretches lasted. */
public final class StretchTimes {
    private StretchTimes() {}

    /** The time that at least one of them covers. */
    public static long coveredNs(List<Stretch> stretches) {
        long totalNs = 0;
        long reachedNs = Long.MIN_VALUE;
        for (Stretch stretch : stretches.stream()
                .sorted(Comparator.comparingLong(Stretch::startNs))
                .toList()) {
            long fromNs = Math.max(stretch.startNs(), reachedNs);
            if (stretch.endNs() > fromNs) {
                totalNs += stretch.endNs() - fromNs;
                reachedNs = stretch.endNs();
            }
        }
        return totalNs;
    }
}
