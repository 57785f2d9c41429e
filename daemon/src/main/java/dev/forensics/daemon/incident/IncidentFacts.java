package dev.forensics.daemon.incident;

import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.OutputMatch;
import dev.forensics.trace.status.StoredIncident;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Reads from a manifest what the store keeps about an incident. */
final class IncidentFacts {
    private IncidentFacts() {}

    static StoredIncident describe(String id, Path file, long bytes, Manifest manifest, int owner, boolean isFollowUp) {
        Optional<ProcessInfo> cause = manifest.process(manifest.trigger().process());
        Optional<End> end =
                cause.map(ProcessInfo::end).filter(how -> manifest.trigger().output() == null);
        return new StoredIncident(
                id,
                manifest.service(),
                manifest.container(),
                file.toString(),
                timeOf(manifest).toString(),
                manifest.trigger().kind(),
                end.filter(how -> how.kind().equals(End.SIGNAL))
                        .map(how -> Signals.name(how.code()))
                        .orElse(null),
                end.filter(how -> how.kind().equals(End.EXIT)).map(End::code).orElse(null),
                CrashSignature.printedFor(manifest.trigger(), cause.orElse(null))
                        .map(Manifest.Printed::headline)
                        .orElse(null),
                manifest.mainProcess().map(ProcessInfo::pid).orElse(0),
                bytes,
                TimeUnit.NANOSECONDS.toMillis(manifest.endNs() - manifest.startNs()) / 1e3,
                false,
                CrashSignature.of(manifest.service(), manifest.trigger(), cause.orElse(null)),
                0,
                owner,
                isFollowUp);
    }

    static Instant timeOf(Manifest manifest) {
        OutputMatch output = manifest.trigger().output();
        long timeNs = output != null
                ? output.timeNs()
                : manifest.process(manifest.trigger().process())
                        .map(ProcessInfo::end)
                        .map(End::timeNs)
                        .orElse(manifest.endNs());
        return Instant.EPOCH
                .plusNanos(timeNs + manifest.host().wallClockOffsetNs())
                .truncatedTo(ChronoUnit.MILLIS);
    }
}
