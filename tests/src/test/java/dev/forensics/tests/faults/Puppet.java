package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.tests.support.TestPrograms;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A running fixtures/puppet.c. */
final class Puppet implements AutoCloseable {
    final Process process;
    final int pid;
    private final BufferedReader answers;

    /** {@code process} is timeout(1), because the JVM's wait for a child of its own would swallow ptrace stops. */
    Puppet(Path directory) throws IOException {
        String program = TestPrograms.build("fixtures/puppet.c").toString();
        process = new ProcessBuilder("timeout", "-s", "KILL", "2h", program)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
        answers = process.inputReader(StandardCharsets.US_ASCII);
        pid = (int) ask("pid", 0);
    }

    void tell(String word, long number) throws IOException {
        process.getOutputStream().write((word + " " + number + "\n").getBytes(StandardCharsets.US_ASCII));
        process.getOutputStream().flush();
    }

    long ask(String word, long number) throws IOException {
        tell(word, number);
        CompletableFuture<Boolean> answered = new CompletableFuture<>();
        answered.completeOnTimeout(false, Waiting.DEADLINE.toSeconds(), TimeUnit.SECONDS)
                .thenAccept(inTime -> {
                    if (!inTime) {
                        close();
                    }
                });
        String answer = answers.readLine();
        answered.complete(true);
        assertThat(answer).as("the answer to %s", word).matches("[0-9]+");
        return Long.parseLong(answer);
    }

    /** For the commands that answer with their own number. */
    void check(String word, long number) throws IOException {
        assertThat(ask(word, number)).isEqualTo(number);
    }

    /** A write is logged only after it has returned, which its reader cannot know. The next answer shows it. */
    void printForTheRecord(long number) throws IOException {
        check("echo", number);
        check("pid", pid);
    }

    /** How often its service has gone into an exec without the recorder. */
    int unseenExecs() {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            return memory.readInt(Abi.ARENA_START + Abi.ARENA_AT_UNSEEN_EXECS);
        }
    }

    @Override
    public void close() {
        Waiting.kill(process);
    }
}
