package dev.forensics.daemon.service;

import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.ring.RingUsage;
import dev.forensics.trace.status.ServiceStatus;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A service at one moment. */
public record ServiceReport(
        String name,
        @Nullable ContainerIdentity container,
        State state,
        RecorderStatus status,
        long longestPauseNs,
        @Nullable String problem) {
    static final RecorderStatus NOTHING = new RecorderStatus(
            List.of(), false, 0, 0, 0, 0, 0, Map.of(), List.of(), 0, 0, ModeStatus.NONE, RingUsage.EMPTY, null);

    public enum State {
        RECORDING,
        GAP,
        WAITING,
        STOPPED,
        DETACHED,
        FAILED
    }

    public long diskBytes() {
        return status.ring().ringBytes()
                + status.ring().baseBytes()
                + status.ring().fileBytes();
    }

    public ServiceStatus summary() {
        ModeStatus modes = status.modes();
        Map<String, Long> reasons = new TreeMap<>();
        modes.switches().forEach((reason, count) -> reasons.put(reason.label(), count));
        reasons.values().removeIf(count -> count == 0);
        return new ServiceStatus(
                name,
                container,
                state.name().toLowerCase(Locale.ROOT),
                status.pids(),
                status.windowNs() / 1e9,
                status.events(),
                status.trappedCalls(),
                status.eventBytes(),
                status.checkpoints(),
                status.gaps(),
                status.unknownCalls(),
                status.ring().ringBytes(),
                status.ring().baseBytes(),
                status.tokenWaitNs() / 1e9,
                longestPauseNs / 1e9,
                ServiceStatus.modeOf(modes.exactGroups() > 0, modes.observedGroups() > 0),
                modes.exactShare(),
                modes.serialShare(),
                modes.slowdown(),
                modes.exactNs() / 1e9,
                modes.observedNs() / 1e9,
                modes.observedEvents(),
                modes.lostEvents(),
                modes.parallelRuns(),
                reasons,
                problem);
    }

    public Metrics.Sample sample() {
        return new Metrics.Sample(name, container, state == State.RECORDING || state == State.GAP, status);
    }
}
