package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.status.ServiceStatus;
import dev.forensics.trace.status.StoredIncident;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;

/** The real bin/forensicsd, with its data on a small disk. It selects the servers by their pid files. */
final class MortalDaemon implements AutoCloseable {
    private static final Duration BUILD_AND_START = Duration.ofMinutes(10);
    /** Shorter than the deadline of one wait. */
    private static final long LONGEST_STUTTER_NS = 30_000_000;

    final DaemonClient control;
    private final SmallDisk disk;
    private final Path configuration;
    private final Path log;
    private Process process;
    private PidHandle handle;

    /** {@code defaults} is what stands between the braces of that key. */
    MortalDaemon(Path directory, SmallDisk disk, List<String> services, String defaults) throws IOException {
        this.disk = disk;
        this.log = directory.resolve("daemon.log");
        this.control = new DaemonClient(directory.resolve("control.sock"));
        this.configuration = Files.writeString(
                directory.resolve("forensics.yaml"),
                """
                data-dir: %s/data
                socket: %s
                listen: 127.0.0.1:0
                defaults: {%s}
                services:
                """.formatted(disk.mountPoint, control.socket(), defaults)
                        + services.stream()
                                .map(name -> "  " + name + ": {pid-file: " + directory.resolve(name + ".pid") + "}\n")
                                .collect(Collectors.joining()));
        start();
    }

    void start() throws IOException {
        List<String> command = new ArrayList<>(disk.prefix());
        command.addAll(List.of(TestPrograms.HOME + "/bin/forensicsd", "--config", configuration.toString()));
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        handle = PidHandle.open((int) process.pid());
        Awaitility.await().atMost(BUILD_AND_START).until(() -> log().contains("ready:") || !process.isAlive());
        assertAlive();
    }

    void assertAlive() throws IOException {
        assertThat(process.isAlive()).as(log()).isTrue();
        assertThat(log()).doesNotContain("internal error");
    }

    String log() throws IOException {
        return Files.readString(log);
    }

    int pid() {
        return (int) process.pid();
    }

    /** Stops it again and again, with a millisecond in between, for as long as {@code goesOn}. */
    void stutter(Random random, BooleanSupplier goesOn) {
        while (goesOn.getAsBoolean()) {
            signal(Signals.SIGSTOP);
            LockSupport.parkNanos(random.nextLong(LONGEST_STUTTER_NS));
            signal(Signals.SIGCONT);
            LockSupport.parkNanos(1_000_000);
        }
    }

    void signal(int signal) {
        handle.signal(signal);
    }

    void kill() {
        end(Signals.SIGKILL);
    }

    void end(int signal) {
        handle.signal(signal);
        process.onExit().join();
        handle.close();
    }

    ServiceStatus status(String name) {
        return control.status().services().stream()
                .filter(service -> service.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** An incident is a nameless file in the scratch directory until it is complete. */
    boolean isWritingIncident() {
        int pid = pid();
        return ProcFiles.descriptors(pid).stream()
                .anyMatch(number -> ProcFiles.link(pid, "fd/" + number).contains("/data/scratch/"));
    }

    /** Moves every stored incident off the small disk. */
    List<Path> takeIncidents(Path into) {
        return control.incidents().stream()
                .map(incident -> take(incident, into))
                .toList();
    }

    Path take(StoredIncident incident, Path into) {
        Path file = into.resolve(incident.id() + "-" + System.nanoTime() + ".incident");
        control.export(incident.id(), file);
        control.delete(incident.id());
        return file;
    }

    @Override
    public void close() {
        if (process.isAlive()) {
            kill();
        }
    }
}
