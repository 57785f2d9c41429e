package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.ServiceRecorder;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** A scene of fixtures/writers.c, which has just begun under a recorder that it does not wait for. */
final class Writers extends Notices implements AutoCloseable {
    final int pid;
    final ServiceRecorder recorder;

    private final Path directory;
    private final Process process;
    private final BufferedReader output;
    private int incidents;

    Writers(Path directory, RecordingOptions options, String scene, long number) throws IOException {
        this.directory = directory;
        String program = TestPrograms.build("fixtures/writers.c").toString();
        process = new ProcessBuilder("timeout", "-s", "KILL", "280", program, scene, Long.toString(number))
                .redirectErrorStream(true)
                .start();
        output = process.inputReader(StandardCharsets.US_ASCII);
        pid = (int) next("pid");
        recorder = ServiceRecorder.open(scene, directory.resolve("ring"), options, this);
        recorder.attach(pid);
        Waiting.until("the first checkpoint", recorder::status, status -> status.checkpoints() > 0);
        goOn();
    }

    void goOn() throws IOException {
        process.getOutputStream().write(0);
        process.getOutputStream().flush();
    }

    boolean hasOutput() throws IOException {
        return output.ready() || !process.isAlive();
    }

    /** The number on its next line. */
    long next(String name) throws IOException {
        String line = output.readLine();
        assertThat(line).startsWith(name);
        return Long.parseLong(line.replaceAll("\\D", ""));
    }

    void awaitExactness() {
        Waiting.forExactness(recorder);
    }

    ProcessInfo awaitEnd() {
        return awaitEnd(any -> true);
    }

    Path seal(Trigger trigger) {
        Path incident = directory.resolve(++incidents + ".incident");
        recorder.seal(incident, trigger);
        return incident;
    }

    @Override
    public void close() {
        Waiting.kill(process);
        recorder.close();
    }
}
