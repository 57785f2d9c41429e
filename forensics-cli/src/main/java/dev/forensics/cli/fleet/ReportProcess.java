package dev.forensics.cli.fleet;

import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Runs {@code forensics report --json} on one incident. Whatever an incident does to that process, the next one gets
 * its turn.
 */
record ReportProcess(List<String> options, Duration deadline) {
    private static final String SETPRIV = "/usr/bin/setpriv";

    /** The incident has no report to give. */
    static final class Failure extends ForensicsException {
        private static final long serialVersionUID = 1L;

        Failure(String message) {
            super(message);
        }
    }

    byte[] run(Path incident, String name) throws InterruptedException {
        List<String> command =
                new ArrayList<>(List.of(System.getProperty("forensics.home") + "/bin/forensics", "report", "--json"));
        command.addAll(options);
        command.add(incident.toString());
        if (Files.isExecutable(Path.of(SETPRIV))) {
            // It holds the decrypted copy open, and so must not outlive this process.
            command.addAll(0, List.of(SETPRIV, "--pdeathsig", "KILL"));
        }
        try (Scratch scratch = Scratch.untilExit("pending")) {
            Path out = scratch.path().resolve("out");
            Path err = scratch.path().resolve("err");
            ProcessBuilder builder = new ProcessBuilder(command)
                    .redirectInput(new File("/dev/null"))
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile());
            builder.environment().keySet().removeIf(variable -> variable.startsWith("AWS_"));
            builder.environment().remove("FORENSICS_IDENTITY");
            builder.environment().put("TMPDIR", scratch.path().toString());
            int status = await(builder.start(), name);
            if (status != 0 || Files.size(out) == 0) {
                String reason = new String(Files.readAllBytes(err), StandardCharsets.UTF_8)
                        .lines()
                        .filter(line -> status == 2 && line.startsWith("forensics: "))
                        .reduce((earlier, later) -> later)
                        .map(line -> line.substring("forensics: ".length()).replace(incident.toString(), name))
                        .orElse("its report ended with status " + status);
                throw new Failure(reason.contains(name) ? reason : name + ": " + reason);
            }
            return Files.readAllBytes(out);
        } catch (IOException e) {
            throw new ForensicsException("cannot run the report of " + name + ": " + Words.reason(e), e);
        }
    }

    private int await(Process process, String name) throws InterruptedException {
        try {
            if (!process.waitFor(deadline.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new Failure(name + ": its report was not done after " + Units.formatDuration(deadline));
            }
            return process.exitValue();
        } finally {
            if (process.isAlive()) {
                List<ProcessHandle> descendants = process.descendants().toList();
                process.destroyForcibly().waitFor();
                descendants.forEach(ProcessHandle::destroyForcibly);
            }
        }
    }
}
