package dev.forensics.daemon.incident;

import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A stored incident, as the control API shows it.
 *
 * @param time when it happened, in ISO 8601
 * @param trigger signal, exit, snapshot or lost
 * @param seconds the length of the recording
 * @param repeats how many later crashes with this signature were not stored
 * @param owner the uid that may reach it, besides root and the daemon's user
 * @param followUp whether its service had crashed shortly before
 */
public record Incident(
        String id,
        String service,
        String path,
        String time,
        String trigger,
        @Nullable String signal,
        @Nullable Integer exitCode,
        int pid,
        long bytes,
        double seconds,
        boolean pinned,
        String signature,
        int repeats,
        int owner,
        boolean followUp) {

    static Incident describe(String id, Path file, long bytes, Manifest manifest, int owner, boolean isFollowUp) {
        Optional<ProcessInfo> cause = manifest.process(manifest.trigger().process());
        Optional<End> end = cause.map(ProcessInfo::end);
        return new Incident(
                id,
                manifest.service(),
                file.toString(),
                timeOf(manifest).toString(),
                manifest.trigger().kind(),
                end.filter(how -> how.kind().equals(End.SIGNAL))
                        .map(how -> Signals.name(how.code()))
                        .orElse(null),
                end.filter(how -> how.kind().equals(End.EXIT)).map(End::code).orElse(null),
                manifest.mainProcess().map(ProcessInfo::pid).orElse(0),
                bytes,
                TimeUnit.NANOSECONDS.toMillis(manifest.endNs() - manifest.startNs()) / 1e3,
                false,
                CrashSignature.of(manifest.service(), manifest.trigger().kind(), cause.orElse(null)),
                0,
                owner,
                isFollowUp);
    }

    static Instant timeOf(Manifest manifest) {
        long timeNs = manifest.process(manifest.trigger().process())
                .map(ProcessInfo::end)
                .map(End::timeNs)
                .orElse(manifest.endNs());
        return Instant.EPOCH
                .plusNanos(timeNs + manifest.host().wallClockOffsetNs())
                .truncatedTo(ChronoUnit.MILLIS);
    }

    Instant instant() {
        return Instant.parse(time);
    }

    boolean wasAskedFor() {
        return trigger.equals(Trigger.SNAPSHOT.kind());
    }

    /** Two users may have used one name in turn. */
    String source() {
        return source(service, owner);
    }

    static String source(String service, int owner) {
        return owner + "/" + service;
    }

    Incident with(Path file, boolean isPinned, int newRepeats) {
        return new Incident(
                id,
                service,
                file.toString(),
                time,
                trigger,
                signal,
                exitCode,
                pid,
                bytes,
                seconds,
                isPinned,
                signature,
                newRepeats,
                owner,
                followUp);
    }
}
