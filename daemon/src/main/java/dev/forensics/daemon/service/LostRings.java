package dev.forensics.daemon.service;

import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.incident.CrashOutcome;
import dev.forensics.daemon.incident.IncidentStore;
import dev.forensics.linux.log.Log;
import dev.forensics.record.ServiceRecorder;
import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;

/**
 * The rings of services that ended while no daemon ran. Sealing one can take minutes, so it is only set aside at the
 * start, under a name that says all that a later daemon would need to finish the job.
 */
final class LostRings {
    private static final Logger LOG = Log.of(LostRings.class);
    private static final Pattern NAME = Pattern.compile("(?<time>\\d+)-(?<owner>-?\\d{1,10})-(?<service>.+)");

    private final DataDirectory data;
    private final IncidentStore incidents;
    private final BiConsumer<Duration, Runnable> timer;

    LostRings(DataDirectory data, IncidentStore incidents) {
        this(data, incidents, Background::after);
    }

    LostRings(DataDirectory data, IncidentStore incidents, BiConsumer<Duration, Runnable> timer) {
        this.data = data;
        this.incidents = incidents;
        this.timer = timer;
    }

    /** {@code unstored} is told if the ring can be neither moved nor sealed. */
    void setAside(String service, int owner, UnstoredCrash unstored) {
        Path ring = data.rings().resolve(service);
        try {
            if (Files.exists(ring)) {
                moveAside(service, owner, ring);
            }
        } catch (IOException e) {
            // A full disk may have no room for the name. The ring must not be written to before it is sealed.
            unstored.note(Trigger.LOST, seal(service, owner, ring), System.nanoTime());
        }
    }

    /** For a closed ring that has the only copy of a crash, and whose name another container needs. */
    void takeOver(String service, int owner, UnstoredCrash.Crash crash) {
        Path ring = data.rings().resolve(service);
        try {
            sealLater(service, moveAside(service, owner, ring), crash, UnstoredCrash.FIRST_PAUSE);
        } catch (IOException e) {
            if (!crash.retry().settle(writerOf(service, ring, crash.trigger()))) {
                LOG.error("{}: giving up a crash, since its ring cannot be set aside: {}", service, e.toString());
            }
        }
    }

    private Path moveAside(String service, int owner, Path ring) throws IOException {
        String name = System.currentTimeMillis() + "-" + owner + "-" + service;
        return Files.move(ring, data.lost().resolve(name), StandardCopyOption.ATOMIC_MOVE);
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
                sealLater(
                        parts.group("service"),
                        ring,
                        new UnstoredCrash.Crash(Trigger.LOST, retry),
                        UnstoredCrash.FIRST_PAUSE);
            }
        }
    }

    private void sealLater(String service, Path ring, UnstoredCrash.Crash crash, Duration pause) {
        timer.accept(pause, () -> {
            if (!Files.exists(ring) || crash.retry().settle(writerOf(service, ring, crash.trigger()))) {
                DataDirectory.delete(ring);
            } else {
                sealLater(service, ring, crash, UnstoredCrash.after(pause));
            }
        });
    }

    private CrashOutcome seal(String service, int owner, Path ring) {
        return incidents.storeCrash(service, owner, null, Trigger.LOST, null, writerOf(service, ring, Trigger.LOST));
    }

    private static Function<IncidentTarget, Manifest> writerOf(String service, Path ring, Trigger trigger) {
        return file -> ServiceRecorder.sealLeftRing(service, ring, file, trigger);
    }
}
