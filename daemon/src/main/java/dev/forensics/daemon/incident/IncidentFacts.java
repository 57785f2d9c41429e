package dev.forensics.daemon.incident;

import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.abi.Signals;
import dev.forensics.store.fleet.IncidentKey;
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
                        // These facts lie in the clear, and a message tends to quote the request.
                        .filter(printed -> !file.toString().endsWith(IncidentKey.ENCRYPTED_INCIDENT))
                        .map(Manifest.Printed::headline)
                        .orElse(null),
                manifest.mainProcess().map(ProcessInfo::pid).orElse(0),
                bytes,
                TimeUnit.NANOSECONDS.toMillis(manifest.endNs() - manifest.startNs()) / 1e3,
                false,
                CrashSignature.of(manifest.service(), manifest.trigger(), cause.orElse(null)),
                0,
                null,
                null,
                owner,
                isFollowUp);
    }

    /** For an encrypted incident whose facts are lost. It must still count against the limits. */
    static StoredIncident guess(String id, Path file) {
        Instant time = StoredIncident.timeInId(id)
                .orElseGet(() -> Instant.ofEpochMilli(file.toFile().lastModified()));
        return new StoredIncident(
                id,
                StoredIncident.serviceInId(id),
                null,
                file.toString(),
                time.toString(),
                IncidentKey.UNKNOWN,
                null,
                null,
                null,
                0,
                file.toFile().length(),
                0,
                false,
                IncidentKey.UNKNOWN,
                0,
                null,
                null,
                Posix.UID,
                false);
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
