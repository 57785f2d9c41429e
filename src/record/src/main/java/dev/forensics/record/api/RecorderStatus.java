package dev.forensics.record.api;

import dev.forensics.trace.ring.RingUsage;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A service's recording at one moment. The counters run from the recorder's start.
 *
 * @param pids as this machine sees them
 * @param trappedCalls those of the {@code events} that took the slow way, through a signal
 * @param unknownCalls how often each call needed the fallback, by name
 * @param tokenWaits how many waits took up to 4 microseconds, up to 16, and so on; the last bucket has no limit
 * @param problem why the recording has a gap now, or a shorter window than was asked for
 */
public record RecorderStatus(
        List<Integer> pids,
        boolean inGap,
        long events,
        long trappedCalls,
        long eventBytes,
        long checkpoints,
        long gaps,
        Map<String, Long> unknownCalls,
        List<Long> tokenWaits,
        long tokenWaitNs,
        long windowNs,
        ModeStatus modes,
        RingUsage ring,
        @Nullable String problem) {}
