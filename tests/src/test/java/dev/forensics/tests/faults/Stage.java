package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.ServiceRecorder;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.replay.engine.Divergence;
import dev.forensics.tests.support.Replayed;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/** A puppet under a recorder in this JVM. As under the daemon, the service never waits for a slow recorder. */
final class Stage extends Notices implements AutoCloseable {
    static final String NAME = "puppet";

    final Puppet puppet;
    ServiceRecorder recorder;

    private final Path directory;
    private RecordingOptions options;
    private final Semaphore frozen = new Semaphore(0);
    private volatile CompletableFuture<Boolean> thawed = CompletableFuture.completedFuture(true);
    private boolean isRecorderOpen = true;
    private int incidents;

    Stage(Path directory, RecordingOptions options) throws IOException {
        this.directory = directory;
        this.options = options;
        puppet = new Puppet(directory);
        recorder = ServiceRecorder.open(NAME, ring(), options, this);
        recorder.attach(puppet.pid);
        awaitRecording(puppet.pid);
    }

    /** Exact however busy the machine is, unless the test itself makes the recorder fail. */
    static RecordingOptions unhurried() {
        return new RecordingOptions().stallLimit(Duration.ofSeconds(20));
    }

    /** For a test whose service has to give up on the recorder, which a busy machine alone should not make it do. */
    static RecordingOptions brieflyPatient() {
        return new RecordingOptions().stallLimit(Duration.ofMillis(600));
    }

    Path ring() {
        return directory.resolve("ring");
    }

    @Override
    public void checkpointTaken(long pauseNs) {
        if (!thawed.isDone()) {
            frozen.release();
            thawed.join();
        }
    }

    /** Holds the recorder's thread, just after a checkpoint. */
    void freezeRecorder() {
        thawed = new CompletableFuture<>();
        new Thread(recorder::checkpoint).start();
        frozen.acquireUninterruptibly();
    }

    void thawRecorder() {
        thawed.complete(true);
    }

    /** The agents stay. */
    void endRecorder() {
        if (isRecorderOpen) {
            isRecorderOpen = false;
            recorder.close();
        }
    }

    boolean restartRecorder(RecordingOptions next) {
        options = next;
        return restartRecorder();
    }

    /** False if the new recorder will not take over the agents. */
    boolean restartRecorder() {
        assumeTrue(Kernel.call(Kernel.Call.GETEUID) == 0, "taking over an agent takes root");
        Optional<ServiceRecorder> adopted = ServiceRecorder.adopt(NAME, ring(), options, this, puppet.pid);
        recorder = adopted.orElseGet(() -> ServiceRecorder.open(NAME, ring(), options, this));
        isRecorderOpen = true;
        return adopted.isPresent();
    }

    /** Exact, unless the mode rules that out. */
    void awaitRecording(Integer... pids) {
        Waiting.until(
                "the recording",
                recorder::status,
                status -> !status.inGap()
                        && (status.modes().observedGroups() == 0 || options.mode() == RecordingMode.OBSERVE)
                        && status.checkpoints() > 0
                        && Set.copyOf(status.pids()).equals(Set.of(pids)));
    }

    void awaitNoProcesses() {
        Waiting.until("the last end", recorder::status, status -> status.pids().isEmpty());
    }

    void awaitEndOf(int pid) {
        awaitEnd(process -> process.pid() == pid);
    }

    ProcessInfo awaitEndBy(int signal) {
        return awaitEnd(process ->
                process.end().kind().equals(End.SIGNAL) && process.end().code() == signal);
    }

    /** An incident, and its replay, which had no divergence. */
    record Sealed(Path file, Manifest manifest, Replayed replayed) {
        List<String> observedBecause() {
            return manifest.stretches().stream()
                    .filter(stretch -> !stretch.isExact())
                    .map(Manifest.Stretch::reason)
                    .toList();
        }

        List<String> gapCauses() {
            return manifest.gaps().stream().map(Manifest.Gap::cause).toList();
        }
    }

    Sealed seal(Trigger trigger) {
        Path file = directory.resolve(++incidents + ".incident");
        Manifest manifest = recorder.seal(file, trigger);
        Replayed replayed = Replayed.of(file);
        assertThat(replayed.result().divergences().stream().map(Divergence::describe))
                .isEmpty();
        return new Sealed(file, manifest, replayed);
    }

    /**
     * Shows that these processes are recorded again: an answer given from now on comes out of the replay. On a busy
     * machine it may fall into a further gap or observed stretch, and another is asked for. A divergence fails at once.
     */
    Sealed assertResumes(Integer... pids) throws IOException {
        while (true) {
            long marker = 770_000_000L + incidents;
            int interruptions = gaps.size() + switches.size();
            awaitRecording(pids);
            recorder.checkpoint();
            awaitRecording(pids);
            puppet.printForTheRecord(marker);
            recorder.checkpoint();
            Sealed sealed = seal(Trigger.SNAPSHOT);
            if (gaps.size() + switches.size() == interruptions
                    || sealed.replayed.stdout().contains(marker + "\n")) {
                assertThat(sealed.replayed.stdout())
                        .as("gaps %s, warnings %s", gaps, warnings)
                        .contains(marker + "\n");
                return sealed;
            }
        }
    }

    @Override
    public void close() {
        thawRecorder();
        puppet.close();
        endRecorder();
    }
}
