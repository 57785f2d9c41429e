package dev.forensics.daemon.control;

import dev.forensics.daemon.service.ServiceReport;
import dev.forensics.record.RecorderStatus;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A service, as the control API shows it. */
record ServiceStatus(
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
        @Nullable String problem) {

    static ServiceStatus of(ServiceReport report) {
        RecorderStatus status = report.status();
        return new ServiceStatus(
                report.name(),
                report.state().name().toLowerCase(Locale.ROOT),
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
                report.longestPauseNs() / 1e9,
                report.problem());
    }
}
