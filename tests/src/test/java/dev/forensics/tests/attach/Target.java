package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A program that runs by itself, to be attached to. Closing it kills it. */
final class Target implements AutoCloseable {
    private static final long DEADLINE_NS = TimeUnit.SECONDS.toNanos(60);

    private final Process keeper;
    private final Path output;
    private int linesRead;

    /** It is a child of timeout(1), because the JVM's wait for a child of its own would swallow ptrace stops. */
    Target(Path directory, String... command) throws IOException {
        List<String> words = new ArrayList<>(List.of("timeout", "-s", "KILL", "300"));
        words.addAll(List.of(command));
        output = Files.createTempFile(directory, "target", ".out");
        keeper = new ProcessBuilder(words)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    static String fixture(String name) throws IOException {
        return TestPrograms.build("fixtures/" + name + ".c").toString();
    }

    /** The process of the command itself, once it runs. */
    ProcessHandle first() {
        return keeper.children().findAny().orElseThrow();
    }

    /** The first process of its line that has this name. */
    int pidOf(String name) {
        await(name + " to start", () -> !pidsOf(name).isEmpty());
        return pidsOf(name).get(0);
    }

    /** Parents come before their children. */
    List<Integer> pids() {
        return keeper.descendants().map(process -> (int) process.pid()).toList();
    }

    List<Integer> pidsOf(String name) {
        return pids().stream()
                .filter(pid -> ProcFiles.text(pid, "comm").strip().equals(name))
                .toList();
    }

    void await(String what, BooleanSupplier condition) {
        long startedNs = System.nanoTime();
        for (boolean wasAlive = true; !condition.getAsBoolean(); wasAlive = keeper.isAlive()) {
            if (!wasAlive || System.nanoTime() - startedNs > DEADLINE_NS) {
                throw new AssertionError("waited in vain for " + what + "; " + keeper + " printed: " + output());
            }
            LockSupport.parkNanos(2_000_000);
        }
    }

    /** Returns once every thread sleeps in a call. */
    void awaitRest(int pid) {
        await(
                "its threads to sleep",
                () -> ProcFiles.threads(pid).stream()
                        .allMatch(tid -> ProcFiles.field(tid, "status", "State").contains("S")
                                && !ProcFiles.text(tid, "syscall").startsWith("running")));
    }

    /** Returns once that thread sleeps in a read of stdin, and not merely somewhere in the agent. */
    void awaitInput(int tid) {
        await("its read of stdin", () -> ProcFiles.text(tid, "syscall").startsWith(SyscallNumbers.READ + " 0x0 "));
    }

    /** 128 plus the signal, if one has killed it. */
    int awaitStatus() {
        await("its end", () -> !keeper.isAlive());
        return keeper.exitValue();
    }

    String output() {
        try {
            return Files.readString(output);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String nextLine() {
        await("a line", () -> output().chars().filter(each -> each == '\n').count() > linesRead);
        return output().lines().toList().get(linesRead++);
    }

    void send(char command) throws IOException {
        keeper.getOutputStream().write(command);
        keeper.getOutputStream().flush();
    }

    String ask(char command) throws IOException {
        send(command);
        return nextLine();
    }

    String work() throws IOException {
        String answer = ask('w');
        assertThat(answer).startsWith("worked");
        return answer;
    }

    @Override
    public void close() {
        keeper.descendants().toList().forEach(ProcessHandle::destroyForcibly);
        keeper.destroyForcibly().onExit().join();
    }
}
