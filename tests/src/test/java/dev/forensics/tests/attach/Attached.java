package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.ServiceRecorder;
import dev.forensics.record.api.RecorderListener;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.Awaitility;

/** A recorder that is pointed at running processes. Its agents are patient, so a busy machine causes no gap. */
final class Attached implements AutoCloseable, RecorderListener {
    final ServiceRecorder recorder;
    private final Path directory;
    private final RecordingMode mode;
    final List<String> warnings = new CopyOnWriteArrayList<>();

    Attached(Path parent) throws IOException {
        this(parent, patient());
    }

    static RecordingOptions patient() {
        return Recorded.whole().waitsForRecorder(true);
    }

    Attached(Path parent, RecordingOptions options) throws IOException {
        directory = Files.createTempDirectory(parent, "recorder");
        mode = options.mode();
        recorder = ServiceRecorder.open("test", directory.resolve("ring"), options, this);
    }

    @Override
    public void warned(String text) {
        warnings.add(text);
    }

    /** Returns once the recording has begun. */
    void attach(int pid) {
        recorder.attach(pid);
        awaitRecording();
    }

    /** A server's process may end meanwhile, or be a new child, which has an agent before the recorder knows it. */
    void attachUnlessPassing(Target server, int pid) {
        try {
            recorder.attach(pid);
        } catch (ForensicsException refusal) {
            server.await(
                    "the end of a refused process: " + refusal.getMessage(),
                    () -> ProcFiles.link(pid, "exe").isEmpty()
                            || recorder.status().pids().contains(pid));
        }
    }

    /** The first checkpoint is put off while a thread is half-way through a clock read. */
    void awaitRecording() {
        recorder.checkpoint();
        Awaitility.await()
                .atMost(Duration.ofMinutes(2))
                .pollDelay(Duration.ZERO)
                .until(
                        recorder::status,
                        status -> !status.inGap()
                                && (status.modes().observedGroups() == 0 || mode == RecordingMode.OBSERVE));
    }

    /** Seals the window, and goes on. */
    Path sealNow(String name) {
        Path incident = directory.resolve(name + ".incident");
        recorder.checkpoint();
        recorder.seal(incident, Trigger.SNAPSHOT);
        return incident;
    }

    /** Seals the window and detaches. */
    Path snapshot() {
        Path incident = sealNow("snapshot");
        recorder.detach();
        assertThat(warnings).isEmpty();
        return incident;
    }

    Replayed snapshotAndReplay() {
        Replayed replayed = Replayed.of(snapshot()).assertFaithful();
        assertThat(replayed.result().checkpointsVerified()).isPositive();
        return replayed;
    }

    /** An answer is in the file before its write is an event, so the process must first be back at its input. */
    String replayAnswers(Target target, int pid) {
        target.awaitInput(pid);
        return snapshotAndReplay().stdout();
    }

    @Override
    public void close() {
        recorder.close();
    }
}
