package dev.forensics.trace.status;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One service, as the daemon reports it. */
public record ServiceStatus(
        String name,
        String state,
        List<Integer> pids,
        double windowSeconds,
        long events,
        long trappedCalls,
        long eventBytes,
        long checkpoints,
        long gaps,
        Map<String, Long> unknownCalls,
        long ringBytes,
        long baseBytes,
        double tokenWaitSeconds,
        double longestPauseSeconds,
        @Nullable String problem) {}
