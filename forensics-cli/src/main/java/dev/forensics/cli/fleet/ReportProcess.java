package dev.forensics.cli.fleet;

import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.report.unwind.Symbolizer;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

/**
 * Runs {@code forensics report --json} on one incident. Whatever an incident does to that process, the next one gets
 * its turn.
 */
record ReportProcess(List<String> options, Duration deadline) {
    private static final String SETPRIV = "/usr/bin/setpriv";
    private static final int DRAIN_SECONDS = 60;
    private static final Pattern NO_ROOM = Pattern.compile("(?i)no space left|quota exceeded|set TMPDIR");

    private record Ending(int status, String out, List<String> errors) {}

    /** Fails unless this machine can write reports, and with stacks: a report is never written again. */
    void requireReady() throws InterruptedException {
        try (Scratch scratch = Scratch.untilExit("pending")) {
            Symbolizer.requireUnwinder(scratch.path());
        } catch (ForensicsException e) {
            throw new LocalFailure("cannot write reports here: " + e.getMessage(), e);
        }
        Ending trial = execute(List.of("--version"), "a trial");
        if (trial.status() != 0) {
            throw new LocalFailure(
                    "cannot write reports here: a new forensics process ends with status " + trial.status()
                            + trial.errors().stream()
                                    .findFirst()
                                    .map(line -> ": " + line)
                                    .orElse(""));
        }
    }

    byte[] run(Path incident, String name) throws InterruptedException {
        List<String> arguments = new ArrayList<>(List.of("report", "--json"));
        arguments.addAll(options);
        arguments.add(incident.toString());
        Ending ending = execute(arguments, name);
        if (ending.status() == 0 && !ending.out().isEmpty()) {
            return ending.out().getBytes(StandardCharsets.UTF_8);
        }
        String reason = ending.errors().stream()
                .filter(line -> ending.status() == 2 && line.startsWith("forensics: "))
                .reduce((earlier, later) -> later)
                .map(line -> line.substring("forensics: ".length()).replace(incident.toString(), name))
                .orElse("its report ended with status " + ending.status());
        String message = reason.contains(name) ? reason : name + ": " + reason;
        if (NO_ROOM.matcher(reason).find()) {
            throw new LocalFailure(message);
        }
        // The machine may have broken since the run began.
        requireReady();
        throw new ForensicsException(message);
    }

    private Ending execute(List<String> arguments, String name) throws InterruptedException {
        List<String> command = new ArrayList<>(List.of(System.getProperty("forensics.home") + "/bin/forensics"));
        command.addAll(arguments);
        if (Files.isExecutable(Path.of(SETPRIV))) {
            // It holds the decrypted copy open, and so must not outlive this process.
            command.addAll(0, List.of(SETPRIV, "--pdeathsig", "KILL"));
        }
        try (Scratch scratch = newScratch()) {
            ProcessBuilder builder = new ProcessBuilder(command).redirectInput(new File("/dev/null"));
            builder.environment().keySet().removeIf(variable -> variable.startsWith("AWS_"));
            builder.environment().remove("FORENSICS_IDENTITY");
            builder.environment().put("TMPDIR", scratch.path().toString());
            // Through pipes, a report in the clear reaches no disk, and a full disk cannot cut it short.
            Process process = builder.start();
            Future<String> out = drain(process.getInputStream());
            Future<String> err = drain(process.getErrorStream());
            int status = await(process, name);
            return new Ending(
                    status,
                    out.get(DRAIN_SECONDS, TimeUnit.SECONDS),
                    err.get(DRAIN_SECONDS, TimeUnit.SECONDS).lines().toList());
        } catch (IOException e) {
            throw new LocalFailure("cannot run the report of " + name + ": " + Words.reason(e), e);
        } catch (ExecutionException | TimeoutException e) {
            throw new ForensicsException(name + ": its report's output could not be read to its end", e);
        }
    }

    private static Scratch newScratch() {
        try {
            return Scratch.untilExit("pending");
        } catch (ForensicsException e) {
            throw new LocalFailure(String.valueOf(e.getMessage()), e);
        }
    }

    private static Future<String> drain(InputStream pipe) {
        FutureTask<String> all = new FutureTask<>(() -> {
            try (pipe) {
                return new String(pipe.readAllBytes(), StandardCharsets.UTF_8);
            }
        });
        Thread reader = new Thread(all, "report output");
        reader.setDaemon(true);
        reader.start();
        return all;
    }

    private int await(Process process, String name) throws InterruptedException {
        try {
            if (!process.waitFor(deadline.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new ForensicsException(
                        name + ": its report was not done after " + Units.formatDuration(deadline));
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
