package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;

/** Runs bash commands in one directory, with bin/ in PATH, and a TMPDIR and a control socket of their own. */
public final class BashSession {
    static final Path HOME = Path.of(System.getProperty("forensics.home"));
    static final Duration DEADLINE = Duration.ofMinutes(5);

    private final Path directory;

    public record Result(int status, String out, String err) {
        public JsonNode json() throws IOException {
            return new ObjectMapper()
                    .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readTree(out);
        }

        public Result succeeded() {
            assertThat(status).as(out + err).isZero();
            return this;
        }

        public void refusedWith(String... parts) {
            assertThat(err.lines())
                    .singleElement()
                    .asString()
                    .startsWith("forensics: ")
                    .contains(parts)
                    .doesNotContain("Exception");
            assertThat(out).isEmpty();
            assertThat(status).isEqualTo(2);
        }
    }

    /** A command that is still running. Closing kills it and its children. */
    public record Running(Process process, Path outFile, Path errFile) implements AutoCloseable {
        String out() throws IOException {
            return new String(Files.readAllBytes(outFile), StandardCharsets.UTF_8);
        }

        public void awaitOutput(String text) {
            Awaitility.await().atMost(DEADLINE).until(() -> out().contains(text) || !process.isAlive());
            assertThat(outFile).content().contains(text);
        }

        public Result finish() throws IOException, InterruptedException {
            assertThat(process.waitFor(DEADLINE.toSeconds(), TimeUnit.SECONDS))
                    .as("ended in time")
                    .isTrue();
            return new Result(process.exitValue(), out(), Files.readString(errFile));
        }

        @Override
        public void close() {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().onExit().join();
        }
    }

    public BashSession(Path directory) throws IOException, InterruptedException {
        this.directory = directory;
        Files.createDirectories(temporaryFiles());
        Files.createDirectories(directory.resolve("streams"));
        // A stale checkout is built now, so that no test sees the build's messages. The archive saves time.
        if (!Built.isDone) {
            run("""
                    forensics --version && cd '%s' || exit
                    [[ forensics-cli/target/forensics-cli.jsa -nt forensics-cli/target/forensics-cli.jar ]] || bin/lib/share-classes
                    """.formatted(HOME)).succeeded();
            Built.isDone = true;
        }
    }

    private static final class Built {
        static boolean isDone;
    }

    public Path temporaryFiles() {
        return directory.resolve("tmp");
    }

    public Running start(String command) throws IOException {
        Path out = Files.createTempFile(directory.resolve("streams"), "out", "");
        Path err = Files.createTempFile(directory.resolve("streams"), "err", "");
        ProcessBuilder builder = new ProcessBuilder("bash", "-o", "pipefail", "-c", command);
        builder.environment().put("PATH", HOME.resolve("bin") + ":" + System.getenv("PATH"));
        builder.environment().put("TMPDIR", temporaryFiles().toString());
        builder.environment()
                .put("FORENSICS_SOCKET", directory.resolve("socket").toString());
        builder.environment().remove("FORENSICS_DEBUG");
        builder.environment().remove("FORENSICS_LOG");
        builder.directory(directory.toFile()).redirectOutput(out.toFile()).redirectError(err.toFile());
        return new Running(builder.start(), out, err);
    }

    public Result run(String command) throws IOException, InterruptedException {
        try (Running running = start(command)) {
            running.process.getOutputStream().close();
            return running.finish();
        }
    }

    void compile(String program) throws IOException, InterruptedException {
        try (InputStream source = BashSession.class.getResourceAsStream(program + ".c")) {
            Files.copy(source, directory.resolve(program + ".c"));
        }
        run("gcc -O2 -Wall -Wextra -Werror %s.c -o %1$s".formatted(program)).succeeded();
    }

    public static List<String> fields(JsonNode object) {
        return object.properties().stream().map(Map.Entry::getKey).toList();
    }
}
