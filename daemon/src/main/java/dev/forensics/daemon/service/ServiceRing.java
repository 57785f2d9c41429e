package dev.forensics.daemon.service;

import dev.forensics.daemon.config.ServiceConfig;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.ForensicsException;
import dev.forensics.record.api.RecorderStatus;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A service's ring, the {@link OpenRecording} that is open on it, if any, and the counters of those before. Opening and
 * closing need the service's lock; reading does not.
 */
final class ServiceRing {
    private final String name;
    private final boolean isTrial;
    private final ServiceDependencies shared;
    private final Supplier<ServiceConfig> config;
    private final Runnable onChange;
    private final Path ring;
    private final UnstoredCrash unstored = new UnstoredCrash();

    private volatile @Nullable OpenRecording recording;
    private volatile RecorderStatus earlier = ServiceReport.NOTHING;
    private volatile RecorderStatus latest = ServiceReport.NOTHING;

    ServiceRing(
            String name,
            boolean isTrial,
            ServiceDependencies shared,
            Supplier<ServiceConfig> config,
            Runnable onChange) {
        this.name = name;
        this.isTrial = isTrial;
        this.shared = shared;
        this.config = config;
        this.onChange = onChange;
        this.ring =
                isTrial ? shared.data().newScratchPath() : shared.data().rings().resolve(name);
    }

    Path ring() {
        return ring;
    }

    @Nullable
    OpenRecording ifOpen() {
        return recording;
    }

    OpenRecording open(int owner) {
        return open(owner, List.of());
    }

    OpenRecording open(int owner, List<ProcessId> leftWithAgents) {
        OpenRecording open = recording;
        if (open == null) {
            open = new OpenRecording(
                    new OpenRecording.Identity(
                            name, ring, owner, isTrial, config.get().container()),
                    shared,
                    () -> config.get().settings(),
                    onChange,
                    unstored,
                    () -> config.get().isContainerEnding(),
                    leftWithAgents);
            recording = open;
        }
        return open;
    }

    boolean hasUnsealedCrash() {
        OpenRecording open = recording;
        return open != null && open.hasUnsealedCrash();
    }

    UnstoredCrash unstored() {
        return unstored;
    }

    /** Whether the ring has a crash that no incident has: its seal is to come, or has failed. */
    boolean holdsCrash() {
        return hasUnsealedCrash() || unstored.held().isPresent();
    }

    /** For a ring that is due to be erased. If it must stay for a crash, another seal begins when that is due. */
    boolean staysForCrash(int owner) {
        if (unstored.takeTurn(System.nanoTime())) {
            Background.run(open(owner)::sealUnstored);
        }
        return holdsCrash();
    }

    /** Asks the recorder's thread, and so may take as long as that is busy. */
    RecorderStatus status() {
        OpenRecording open = recording;
        RecorderStatus before = earlier;
        try {
            latest = CounterTotals.add(
                    before,
                    open == null ? ServiceReport.NOTHING : open.recorder().status());
        } catch (ForensicsException ignored) {
            // A reload has just closed that recorder.
        }
        return latest;
    }

    /** As of the last {@link #status}. */
    RecorderStatus latest() {
        return latest;
    }

    void close(boolean sealsPendingCrash) {
        OpenRecording open = recording;
        if (open != null) {
            RecorderStatus last = status();
            recording = null;
            earlier = last;
            open.close(sealsPendingCrash);
            status();
        }
    }

    /** Closes, and deletes the ring. */
    void erase(boolean sealsPendingCrash) {
        close(sealsPendingCrash);
        unstored.forget();
        DataDirectory.delete(ring);
    }
}
