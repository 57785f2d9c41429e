package dev.forensics.tests.gdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.tests.support.TestPrograms;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A {@code forensics replay} in a process group and a TMPDIR of its own. Closing it kills whatever still runs. */
final class Replay implements AutoCloseable {
    private static final Duration DEADLINE = Duration.ofMinutes(5);

    private final Path temporary;
    private final Path output;
    private final Process process;
    private final Set<ProcessHandle> descendants = new HashSet<>();

    Replay(Path directory, Path incident, List<String> arguments) throws IOException {
        temporary = Files.createTempDirectory(directory, "");
        output = Files.createTempFile(directory, "output", "");
        List<String> command = new ArrayList<>(List.of(
                "setsid",
                "env",
                "--default-signal=INT",
                TestPrograms.HOME.resolve("bin/forensics").toString(),
                "replay",
                incident.toString()));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        builder.environment().put("TMPDIR", temporary.toString());
        builder.environment().remove("DEBUGINFOD_URLS");
        process = builder.start();
    }

    /** Each line is one command. An error in one does not stop the rest. */
    static List<String> batch(String commands) {
        return Stream.concat(Stream.of("-nx", "-batch"), commands.lines().flatMap(line -> Stream.of("-ex", line)))
                .toList();
    }

    static Replay withGdb(Path directory, Path incident, String commands, String... options) throws IOException {
        return new Replay(
                directory,
                incident,
                Stream.of(List.of(options), List.of("--gdb", "--"), batch(commands))
                        .flatMap(List::stream)
                        .toList());
    }

    /** Returns what gdb printed. */
    static String gdb(Path directory, Path incident, String commands, String... options) throws IOException {
        try (Replay replay = withGdb(directory, incident, commands, options)) {
            return replay.finish(0);
        }
    }

    String output() throws IOException {
        return new String(Files.readAllBytes(output), StandardCharsets.UTF_8);
    }

    void awaitOutput(String text) throws IOException {
        await().atMost(DEADLINE).until(() -> output().contains(text) || !process.isAlive());
        assertThat(output()).contains(text);
        process.descendants().forEach(descendants::add);
    }

    /** As a terminal does, to the whole group. */
    void pressCtrlC() {
        assertThat(Kernel.call(Kernel.Call.KILL, -process.pid(), Signals.SIGINT))
                .isZero();
    }

    void terminate() {
        process.destroy();
    }

    /** Checks that nothing is left behind, and returns the output. */
    String finish(int status) throws IOException {
        await().atMost(DEADLINE).until(() -> {
            process.descendants().forEach(descendants::add);
            return !process.isAlive();
        });
        assertThat(process.exitValue()).as(output()).isEqualTo(status);
        assertThat(output()).doesNotContain("internal error", "internal-error", "divergence", "Python Exception");
        assertThat(temporary).isEmptyDirectory();
        // An orphan that nobody has reaped yet has no command.
        await().atMost(DEADLINE)
                .until(() -> descendants.stream()
                        .allMatch(each -> each.info().command().isEmpty()));
        return output();
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }
}
