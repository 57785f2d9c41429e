package dev.forensics.tests.harm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.status.ServiceStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.awaitility.Awaitility;

/** The real bin/forensicsd, with no setting but its paths and its mode. */
final class DefaultDaemon implements AutoCloseable {
    private static final Duration BUILD_AND_START = Duration.ofMinutes(10);

    final DaemonClient control;
    private final Process process;
    private final Path log;

    DefaultDaemon(Path parent, RecordingMode mode) throws IOException {
        Path directory = Files.createTempDirectory(parent, "daemon");
        control = new DaemonClient(directory.resolve("control.sock"));
        log = directory.resolve("log");
        Files.writeString(
                directory.resolve("forensics.yaml"),
                "data-dir: data\nsocket: control.sock\nlisten: 127.0.0.1:0\n"
                        + (mode == RecordingMode.AUTO ? "" : "defaults:\n  mode: " + mode.label() + "\n"));
        process = new ProcessBuilder(TestPrograms.HOME + "/bin/forensicsd", "--config", "forensics.yaml")
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Awaitility.await()
                .atMost(BUILD_AND_START)
                .until(() -> Files.readString(log).contains("ready:") || !process.isAlive());
        assertThat(process.isAlive()).as(Files.readString(log)).isTrue();
    }

    /** Under Yama, it takes root to trace a process that is no descendant. */
    static boolean mayAttach() {
        String scope = ProcFiles.kernelSetting("yama/ptrace_scope");
        return scope.isEmpty()
                || scope.equals("0")
                || System.getProperty("user.name").equals("root");
    }

    Optional<ServiceStatus> statusOf(String service) {
        return control.status().services().stream()
                .filter(status -> status.name().equals(service))
                .findFirst();
    }

    long checkpointsOf(String service) {
        return statusOf(service).map(ServiceStatus::checkpoints).orElse(0L);
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }
}
