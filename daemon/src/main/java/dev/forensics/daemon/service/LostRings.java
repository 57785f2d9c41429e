package dev.forensics.daemon.service;

import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.incident.CrashOutcome;
import dev.forensics.daemon.incident.IncidentStore;
import dev.forensics.record.ServiceRecorder;
import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The rings of services that ended while no daemon ran. Sealing one can take minutes, so it is only set aside at the
 * start, under a name that says all that a later daemon would need to finish the job.
 */
final class LostRings {
    private static final Pattern NAME = Pattern.compile("(?<time>\\d+)-(?<owner>-?\\d{1,10})-(?<service>.+)");

    private final DataDirectory data;
    private final IncidentStore incidents;

    LostRings(DataDirectory data, IncidentStore incidents) {
        this.data = data;
        this.incidents = incidents;
    }

    /** {@code unstored} is told if the ring can be neither moved nor sealed. */
    void setAside(String service, int owner, UnstoredCrash unstored) {
        Path ring = data.rings().resolve(service);
        try {
            if (Files.exists(ring)) {
                String name = System.currentTimeMillis() + "-" + owner + "-" + service;
                Files.move(ring, data.lost().resolve(name), StandardCopyOption.ATOMIC_MOVE);
            }
        } catch (IOException e) {
            // A full disk may have no room for the name. The ring must not be written to before it is sealed.
            unstored.note(Trigger.LOST, seal(service, owner, ring), System.nanoTime());
        }
    }

    /** One at a time, because the services that still run need the disk more. */
    void sealAll() {
        for (String name : DataDirectory.names(data.lost(), "")) {
            Path ring = data.lost().resolve(name);
            Matcher parts = NAME.matcher(name);
            CrashOutcome.Retry retry = parts.matches()
                    ? seal(parts.group("service"), (int) Long.parseLong(parts.group("owner")), ring)
                            .retry()
                    : null;
            if (retry == null) {
                DataDirectory.delete(ring);
            } else {
                sealLater(parts.group("service"), ring, retry, UnstoredCrash.FIRST_PAUSE);
            }
        }
    }

    private static void sealLater(String service, Path ring, CrashOutcome.Retry retry, Duration pause) {
        Background.after(pause, () -> {
            if (!Files.exists(ring) || retry.settle(writerOf(service, ring))) {
                DataDirectory.delete(ring);
            } else {
                sealLater(service, ring, retry, UnstoredCrash.after(pause));
            }
        });
    }

    private CrashOutcome seal(String service, int owner, Path ring) {
        return incidents.storeCrash(service, owner, Trigger.LOST, null, writerOf(service, ring));
    }

    private static Function<IncidentTarget, Manifest> writerOf(String service, Path ring) {
        return file -> ServiceRecorder.sealLeftRing(service, ring, file, Trigger.LOST);
    }
}
