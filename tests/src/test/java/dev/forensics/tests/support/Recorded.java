package dev.forensics.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.sys.Descriptor;
import dev.forensics.record.CommandRecording;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;

/** A command under the recorder, driven through the library. Closing it kills whatever still runs. */
public final class Recorded implements AutoCloseable {
    private static final int APPEND = 0x401;
    private static final Duration DEADLINE = Duration.ofSeconds(Long.getLong("forensics.deadline", 180));

    private final Path directory;
    private final CommandRecording recording;
    private final List<String> warnings = new CopyOnWriteArrayList<>();
    private boolean mayBeObserved;

    /** The command runs in {@link #workIn} of the directory. Environment entries are added to a minimal set. */
    public Recorded(Path directory, RecordingOptions options, List<String> command, String... environment)
            throws IOException {
        this.directory = directory;
        this.mayBeObserved = options.mode() != RecordingMode.EXACT;
        List<String> variables = new ArrayList<>(
                List.of("PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LANG=C.UTF-8", "HOME=" + workIn(directory)));
        variables.addAll(List.of(environment));
        recording = new CommandRecording("test", directory.resolve("ring"), options, warnings::add);
        try (Descriptor in = Descriptor.open("/dev/null", Descriptor.READ_ONLY).orElseThrow();
                Descriptor out = create("stdout");
                Descriptor err = create("stderr")) {
            Map<Integer, Integer> streams = Map.of(0, in.number(), 1, out.number(), 2, err.number());
            recording.start(new CommandRecording.Command(
                    command, variables, streams, workIn(directory).toString()));
        } catch (RuntimeException e) {
            recording.close();
            throw e;
        }
    }

    /** Keeps the whole run. */
    public static RecordingOptions whole() {
        return new RecordingOptions().window(null);
    }

    /** The working directory, which a program that drops its privileges can still reach. */
    public static Path workIn(Path directory) throws IOException {
        Path work = Files.createDirectories(directory.resolve("work"));
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        return work;
    }

    private Descriptor create(String name) throws IOException {
        Path file = Files.write(directory.resolve(name), new byte[0]);
        return Descriptor.open(file.toString(), APPEND).orElseThrow();
    }

    public CommandRecording recording() {
        return recording;
    }

    public RecorderStatus status() {
        return recording.recorder().status();
    }

    public List<String> warnings() {
        return warnings;
    }

    /** Takes a checkpoint whenever the program says that it is at its midpoint. Returns the exit status. */
    public int awaitEnd() throws IOException {
        Path midpoint = workIn(directory).resolve("midpoint-reached");
        long deadlineNs = System.nanoTime() + DEADLINE.toNanos();
        while (!recording.allEnded().isDone()) {
            if (System.nanoTime() > deadlineNs) {
                throw new AssertionError("the program did not end: " + status() + warnings + stderr());
            }
            if (Files.exists(midpoint)) {
                recording.recorder().checkpoint();
                Files.deleteIfExists(midpoint);
            }
            LockSupport.parkNanos(1_000_000);
        }
        return recording.awaitEnd();
    }

    public Path incident() {
        return directory.resolve("run.incident");
    }

    /** For a test in which an exact recording is meant to fall back to observing. */
    public Recorded allowObserving() {
        mayBeObserved = true;
        return this;
    }

    /** Fails if an exact recording has fallen back to observing, even before the window, unless that is allowed. */
    public Manifest seal() {
        Map<ObserveReason, Long> switches = status().modes().switches();
        Manifest manifest = recording.seal(incident());
        if (!mayBeObserved) {
            assertThat(manifest.stretches()).as("stretches; %s", warnings).allMatch(Manifest.Stretch::isExact);
            assertThat(switches.values())
                    .as("switches to observing: %s", switches)
                    .allMatch(count -> count == 0);
        }
        return manifest;
    }

    /** One character a byte. */
    public String stdout() {
        return read("stdout");
    }

    public String stderr() {
        return read("stderr");
    }

    private String read(String name) {
        try {
            return Files.readString(directory.resolve(name), StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        recording.close();
    }
}
