package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.ForcedSwitches;
import dev.forensics.tests.support.Recorded;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Records {@link #SOURCE} with its cause and its crash each in the kind of stretch that the steps ask for. */
record ParallelCrash(Path program, String bug, String beforeCause, String beforeCrash) {
    static final String SOURCE = "crashes/parallel.c";

    private static final int ATTEMPTS = 5;
    private static final double BUDGET = 0.3;
    private static final Duration DEADLINE = Duration.ofMinutes(3);

    /** The program ran on from one step to the next in this time. */
    private record Phase(boolean isExact, long startNs, long endNs) {}

    /** On a loaded machine the recorder may switch by itself, and such a recording is not the one that was asked for. */
    Path record(Path directory) throws IOException {
        boolean isMixed = (beforeCause + beforeCrash).contains("e");
        RecordingOptions options = Recorded.whole()
                .mode(isMixed ? RecordingMode.AUTO : RecordingMode.OBSERVE)
                .checkpointInterval(DEADLINE)
                .stallLimit(Duration.ofSeconds(5))
                .tokenWaitBudget(BUDGET);
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Path home = Files.createTempDirectory(directory, bug);
            try (Recorded recorded =
                    new Recorded(home, options, List.of(program.toString(), bug, beforeCause, beforeCrash))) {
                List<Phase> phases = answerSteps(recorded, Recorded.workIn(home));
                recorded.awaitEnd();
                Manifest manifest = recorded.seal();
                if (phases.stream().allMatch(phase -> wasAsAsked(phase, manifest))) {
                    return recorded.incident();
                }
            }
        }
        throw new AssertionError("no recording had the stretches that were asked for");
    }

    private static boolean wasAsAsked(Phase phase, Manifest manifest) {
        return manifest.stretches().stream()
                .filter(stretch -> stretch.startNs() < phase.endNs && stretch.endNs() > phase.startNs)
                .allMatch(stretch -> stretch.isExact() == phase.isExact);
    }

    private List<Phase> answerSteps(Recorded recorded, Path work) throws IOException {
        List<Phase> phases = new ArrayList<>();
        boolean isExact = false;
        long sinceNs = Long.MAX_VALUE;
        long deadlineNs = System.nanoTime() + DEADLINE.toNanos();
        String steps = beforeCause + beforeCrash;
        for (int index = 0; index < steps.length(); index++) {
            char step = steps.charAt(index);
            Path request = work.resolve("at" + index);
            while (!Files.exists(request)) {
                pause(recorded, deadlineNs);
            }
            // The program has made the file, and so done what came before.
            phases.add(new Phase(isExact, sinceNs, System.nanoTime()));
            Files.delete(request);
            if (step == 'c') {
                recorded.recording().recorder().checkpoint();
            } else {
                isExact = step == 'e';
                // Only the spinning threads may end exactness, and no stall of the machine.
                ForcedSwitches.setBudget(recorded.recording().pid(), isExact ? ForcedSwitches.NO_BUDGET : BUDGET);
                for (ModeStatus modes;
                        ((modes = recorded.status().modes()).exactGroups() > 0) != isExact
                                || modes.exactGroups() + modes.observedGroups() == 0; ) {
                    pause(recorded, deadlineNs);
                }
            }
            sinceNs = System.nanoTime();
            Files.createFile(work.resolve("go" + index));
        }
        phases.add(new Phase(isExact, sinceNs, Long.MAX_VALUE));
        return phases;
    }

    private static void pause(Recorded recorded, long deadlineNs) {
        assertThat(System.nanoTime() < deadlineNs
                        && !recorded.recording().allEnded().isDone())
                .as(() -> "the program waits for its step: " + recorded.status() + recorded.stderr())
                .isTrue();
        LockSupport.parkNanos(2_000_000);
    }
}
