package dev.forensics.tests.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forensics.linux.proc.ProcFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A temporary directory, and the processes that a test has started in it. */
final class Workbench implements AutoCloseable {
    static final Path HOME = Path.of(System.getProperty("forensics.home"));
    static final Duration DEADLINE = Duration.ofSeconds(60);
    private static final Duration GRACE = Duration.ofSeconds(10);

    record Result(int status, String output) {}

    final Path directory;
    private final List<Process> started = new ArrayList<>();

    Workbench(Path directory) throws IOException {
        this.directory = Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    static List<String> join(List<String> first, String... rest) {
        return Stream.concat(first.stream(), Stream.of(rest)).toList();
    }

    static void until(String what, Callable<Boolean> condition) {
        await(what)
                .atMost(DEADLINE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .until(condition);
    }

    Process start(List<String> command) throws IOException {
        return start(command, Files.createTempFile(directory, "output", ""));
    }

    Process start(List<String> command, Path output) throws IOException {
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        started.add(process);
        return process;
    }

    Result run(List<String> command) throws Exception {
        Path output = Files.createTempFile(directory, "output", "");
        return new Result(
                awaitEnd(start(command, output)), Files.readString(output).strip());
    }

    static int awaitEnd(Process process) throws InterruptedException {
        assertThat(process.waitFor(DEADLINE.toSeconds(), TimeUnit.SECONDS))
                .as("%s ends", process.info())
                .isTrue();
        return process.exitValue();
    }

    /** Ends all but the given ones. SIGTERM comes first, because SIGKILL would be an incident. */
    void endAllBut(Process... kept) throws InterruptedException {
        for (Process process : started) {
            if (process.isAlive() && !List.of(kept).contains(process)) {
                List<ProcessHandle> children = process.descendants().toList();
                process.destroy();
                children.forEach(ProcessHandle::destroy);
                long endNs = System.nanoTime() + GRACE.toNanos();
                process.waitFor(GRACE.toSeconds(), TimeUnit.SECONDS);
                while (children.stream().anyMatch(Workbench::stillRuns) && System.nanoTime() < endNs) {
                    Thread.sleep(5);
                }
                children.forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly().waitFor();
            }
        }
    }

    /** An orphan may stay a zombie, which is alive and has no program. */
    private static boolean stillRuns(ProcessHandle process) {
        return process.isAlive() && !ProcFiles.link((int) process.pid(), "exe").isEmpty();
    }

    @Override
    public void close() throws InterruptedException {
        endAllBut();
    }
}
