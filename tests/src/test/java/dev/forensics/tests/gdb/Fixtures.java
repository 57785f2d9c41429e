package dev.forensics.tests.gdb;

import static org.awaitility.Awaitility.await;

import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Records a test program from a copy that is deleted afterwards, so that only the incident has it. */
final class Fixtures {
    private Fixtures() {}

    record Run(Path incident, String stdout) {}

    static Run record(Path directory, String program) throws IOException {
        return record(directory, program, "program", Recorded.whole());
    }

    static Run record(Path directory, String program, String copyName, RecordingOptions options) throws IOException {
        Path copy = Files.copy(
                TestPrograms.build(program), Recorded.workIn(directory).resolve(copyName));
        TestPrograms.provideLibraries(program, Recorded.workIn(directory));
        try (Recorded recorded = new Recorded(directory, options, List.of(copy.toString()), "MIDPOINT=1")) {
            recorded.awaitEnd();
            recorded.seal();
            Files.delete(copy);
            return new Run(recorded.incident(), recorded.stdout());
        }
    }

    /** Debian's Redis, with a checkpoint between two bursts of requests. */
    static Path recordCrashingRedis(Path directory) throws IOException {
        String port = String.valueOf(Native.freePort());
        List<String> command = List.of(
                "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--enable-debug-command", "yes");
        try (Recorded recorded = new Recorded(directory, Recorded.whole(), command)) {
            await().atMost(Duration.ofMinutes(3))
                    .until(() -> Native.run(directory, "redis-cli", "-p", port, "ping")
                            .output()
                            .startsWith("PONG"));
            for (String request : List.of("set", "get")) {
                recorded.recording().recorder().checkpoint();
                Native.run(directory, "redis-benchmark", "-p", port, "-n", "3000", "-r", "1000", "-t", request);
            }
            Native.run(directory, "redis-cli", "-p", port, "debug", "segfault");
            recorded.awaitEnd();
            recorded.seal();
            return recorded.incident();
        }
    }
}
