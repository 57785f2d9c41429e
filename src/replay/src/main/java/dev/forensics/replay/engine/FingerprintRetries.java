package dev.forensics.replay.engine;

import java.util.HashMap;
import java.util.Map;

/**
 * Where a fingerprint's hashes were cut short, the first match may be too early. If a divergence follows, the stretch is
 * played again, and that fingerprint takes its next match.
 */
public final class FingerprintRetries {
    private static final int MOST_RETRIES = 8;

    /** By the event's ordinal in its stream. */
    private final Map<Long, Integer> skips = new HashMap<>();

    private long lastUncertain = -1;

    int matchesToSkip(long ordinal) {
        return skips.getOrDefault(ordinal, 0);
    }

    void noteUncertainMatch(long ordinal) {
        lastUncertain = ordinal;
    }

    /** After a divergence. False if no match since the last checkpoint could be to blame. */
    public boolean tryAnother() {
        long blamed = lastUncertain;
        lastUncertain = -1;
        return blamed >= 0
                && skips.values().stream().mapToInt(count -> count).sum() < MOST_RETRIES
                && skips.merge(blamed, 1, Integer::sum) > 0;
    }

    public void reset() {
        skips.clear();
        lastUncertain = -1;
    }
}
