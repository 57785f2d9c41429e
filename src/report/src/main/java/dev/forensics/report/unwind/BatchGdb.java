package dev.forensics.report.unwind;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.linux.ForensicsException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A gdb that stays for the whole report, and answers one JSON line with another (see stacks.py). It is only ever told
 * numbers, plain words, and names that this package made up, so nothing from a recording can become a command.
 */
final class BatchGdb implements AutoCloseable {
    private static final int DEADLINE_SECONDS = 120;
    /** A download that stalls has a timeout of its own. */
    private static final int DOWNLOAD_SECONDS = 1800;

    private static final boolean MAY_DOWNLOAD =
            !System.getenv().getOrDefault("DEBUGINFOD_URLS", "").isBlank();
    /** They share their names, and the last serves the questions of all. */
    private static final List<String> SCRIPTS = List.of("downloads.py", "scopes.py", "stacks.py");

    private static final ObjectMapper JSON = new ObjectMapper();

    private final Process process;
    private final BufferedReader answers;
    private final Writer questions;

    private BatchGdb(Process process) {
        this.process = process;
        answers = process.inputReader(StandardCharsets.UTF_8);
        questions = process.outputWriter(StandardCharsets.UTF_8);
    }

    static BatchGdb start(Path directory, List<Path> debugDirectories) {
        BatchGdb gdb = new BatchGdb(launch(directory));
        try {
            gdb.ask(
                    "debug_directories",
                    debugDirectories.stream()
                            .map(path -> path.toAbsolutePath().toString())
                            .toList());
            return gdb;
        } catch (ForensicsException e) {
            gdb.close();
            throw new ForensicsException("gdb cannot run Python; install the gdb package, not gdb-minimal", e);
        }
    }

    private static Process launch(Path directory) {
        try {
            List<String> command = new ArrayList<>(List.of("gdb", "-nx", "-batch", "-iex", "set auto-load off"));
            for (String name : SCRIPTS) {
                try (InputStream script = Objects.requireNonNull(BatchGdb.class.getResourceAsStream(name))) {
                    Files.copy(script, directory.resolve(name));
                }
                command.addAll(List.of("-x", name));
            }
            return new ProcessBuilder(command)
                    .directory(directory.toFile())
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            throw new ForensicsException("gdb did not start; install the gdb package", e);
        }
    }

    JsonNode ask(String question, Object argument) {
        CompletableFuture<Boolean> deadline = new CompletableFuture<Boolean>()
                .completeOnTimeout(
                        true,
                        MAY_DOWNLOAD && question.equals("modules") ? DOWNLOAD_SECONDS : DEADLINE_SECONDS,
                        TimeUnit.SECONDS);
        var unused = deadline.thenAccept(isLate -> {
            if (isLate) {
                process.destroyForcibly();
            }
        });
        try {
            questions.write(JSON.writeValueAsString(List.of(question, argument)) + "\n");
            questions.flush();
            String answer = answers.readLine();
            if (answer == null) {
                throw new IOException("gdb has ended");
            }
            return JSON.readTree(answer);
        } catch (IOException e) {
            throw new ForensicsException("gdb ended without an answer", e);
        } finally {
            deadline.complete(false);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
