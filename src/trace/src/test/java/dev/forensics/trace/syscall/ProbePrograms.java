package dev.forensics.trace.syscall;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Compiles and runs the C programs that the table is compared with. */
final class ProbePrograms {
    private ProbePrograms() {}

    static Path compile(Path directory, String source) throws IOException, InterruptedException {
        Files.writeString(directory.resolve("program.c"), source);
        run(directory, List.of("gcc", "-Wall", "-Wextra", "-Werror", "-o", "program", "program.c"));
        return directory.resolve("program");
    }

    static List<String> run(Path directory, List<String> command) throws IOException, InterruptedException {
        Path output = directory.resolve("output");
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        if (!process.waitFor(1, TimeUnit.MINUTES)) {
            process.destroyForcibly().waitFor();
        }
        List<String> lines = Files.readAllLines(output);
        assertThat(process.exitValue()).as("%s printed %s", command, lines).isZero();
        return lines;
    }
}
