package dev.forensics.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;

/**
 * A recording of fixtures/phases.c, whose script decides which of its steps are exact. At X the program waits until it is
 * recorded exactly, at O until it is observed, and at C for a checkpoint.
 */
public record PhasedRun(Path incident, Manifest manifest, String stdout) {
    /** Two spinning threads exceed it. */
    private static final double BUDGET = 0.5;

    private static final int MOST_ATTEMPTS = 8;

    /** A busy machine may cause a switch that the script does not have. Such a run is made again. */
    public static PhasedRun record(Path directory, RecordingMode mode, String script) throws IOException {
        Path incident = Files.createDirectories(directory).resolve("run.incident");
        for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
            // At S, the mode must still be the one that was last waited for.
            Optional<PhasedRun> run = attempt(
                    directory.resolve("attempt-" + attempt), incident, mode, script.replaceAll("[()!?]", "S$0"));
            if (run.isPresent()) {
                return run.get();
            }
        }
        throw new AssertionError("the mode keeps changing by itself in " + script);
    }

    private static Optional<PhasedRun> attempt(Path directory, Path incident, RecordingMode mode, String script)
            throws IOException {
        RecordingOptions options = Recorded.whole()
                .mode(mode)
                .tokenWaitBudget(BUDGET)
                .waitsForRecorder(true)
                .checkpointInterval(Duration.ofHours(1));
        List<String> command = List.of(TestPrograms.build("fixtures/phases.c").toString(), script);
        try (Recorded run = new Recorded(Files.createDirectories(directory), options, command)) {
            Modes awaited = null;
            for (int at = 0; at < script.length(); at++) {
                char step = script.charAt(at);
                if (!Character.isUpperCase(step)) {
                    continue;
                }
                Path request = Recorded.workIn(directory).resolve(String.valueOf(step));
                until(run, () -> Files.exists(request));
                // Only the spinning threads may end exactness, and no answer that the recorder is slow to give.
                if (mode == RecordingMode.AUTO && (step == 'X' || script.startsWith("S(", at))) {
                    ForcedSwitches.setBudget(run.recording().pid(), step == 'X' ? ForcedSwitches.NO_BUDGET : BUDGET);
                }
                if (step == 'C') {
                    run.recording().recorder().checkpoint();
                } else if (step != 'S') {
                    until(run, () -> Modes.of(run).isExact == (step == 'X'));
                    awaited = new Modes(step == 'X', Modes.of(run).switches);
                } else if (awaited != null && !awaited.equals(Modes.of(run))) {
                    return Optional.empty();
                }
                Files.delete(request);
            }
            run.awaitEnd();
            assertThat(run.stderr()).isEmpty();
            Manifest manifest = run.seal();
            if (script.contains("f") && mode == RecordingMode.AUTO && hasExactChild(manifest)) {
                return Optional.empty();
            }
            return Optional.of(new PhasedRun(Files.move(run.incident(), incident), manifest, run.stdout()));
        }
    }

    /** A child that is forked observed becomes exact by itself, if it is slow enough to end. */
    private static boolean hasExactChild(Manifest manifest) {
        long parent = manifest.checkpoints().get(0).stream();
        return manifest.stretches().stream().anyMatch(stretch -> stretch.isExact() && stretch.stream() != parent);
    }

    private record Modes(boolean isExact, Map<ObserveReason, Long> switches) {
        static Modes of(Recorded run) {
            ModeStatus status = run.status().modes();
            Map<ObserveReason, Long> switches = new HashMap<>(status.switches());
            switches.remove(ObserveReason.FORKED);
            return new Modes(status.exactGroups() > 0, switches);
        }
    }

    private static void until(Recorded run, Callable<Boolean> condition) {
        Awaitility.await()
                .atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(5))
                .failFast(
                        "the program has ended",
                        () -> run.recording().allEnded().isDone())
                .until(condition);
    }

    /** The number after the last such word in its output. */
    public int shown(String name) {
        return stdout.lines()
                .filter(line -> line.startsWith(name + " "))
                .map(line -> Integer.parseInt(line.substring(name.length() + 1)))
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    /** As {@code info} numbers them. */
    public List<Integer> observedCheckpoints() {
        return IntStream.rangeClosed(1, manifest.checkpoints().size())
                .filter(number -> manifest.checkpoints().get(number - 1).observed())
                .boxed()
                .toList();
    }

    /** A copy whose manifest has other JSON. */
    public Path withManifest(Path copy, UnaryOperator<String> change) {
        IncidentFile.rewrite(incident, copy, new IncidentFile.Editor() {
            @Override
            public byte[] manifest(byte[] json) {
                return change.apply(new String(json, StandardCharsets.UTF_8)).getBytes(StandardCharsets.UTF_8);
            }
        });
        return copy;
    }
}
