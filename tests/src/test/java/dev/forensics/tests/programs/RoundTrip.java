package dev.forensics.tests.programs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.replay.engine.Divergence;
import dev.forensics.tests.support.ForcedSwitches;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.observed.ObservedLog;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** What every test program goes through: recorded, replayed from the start, and replayed from its midpoint. */
public final class RoundTrip {
    /** The back ends that the suite runs over. */
    public enum Mode {
        REWRITTEN_AND_TRACKED,
        TRAPPED_AND_UNTRACKED;

        RecordingOptions options() {
            boolean isFast = this == REWRITTEN_AND_TRACKED;
            return Recorded.whole().trapsBeforeRewrite(isFast ? 1 : 0).tracksWrites(isFast);
        }
    }

    /** The whole replay verifies every checkpoint. The others check that one can start from them. */
    enum Replays {
        WHOLE,
        ALSO_FROM_CHECKPOINTS
    }

    record Outcome(String stdout, ModeStatus modes) {}

    private static final long LONGEST_EXACT_NS = 30_000_000;

    private RoundTrip() {}

    private static int expectedStatus(String program) {
        return TestPrograms.directives(program, "exit:").stream()
                .mapToInt(words -> Integer.parseInt(words.get(0)))
                .sum();
    }

    public static void runNatively(String program, Path directory) throws IOException {
        Path work = Recorded.workIn(directory);
        TestPrograms.provideLibraries(program, work);
        Native.Result result = Native.run(work, TestPrograms.build(program).toString());
        assertThat(result.status()).as(result.output()).isEqualTo(expectedStatus(program));
        // The line is that of require() in check.h. The program has tested nothing beyond it, recorded or not.
        result.output()
                .lines()
                .filter(line -> line.contains(" is unavailable (errno "))
                .findFirst()
                .ifPresent(line -> Assumptions.abort(program + ": " + line));
    }

    private static Recorded start(String program, RecordingOptions options, Path directory, String... arguments)
            throws IOException {
        List<String> command =
                new ArrayList<>(List.of(TestPrograms.build(program).toString()));
        command.addAll(List.of(arguments));
        TestPrograms.provideLibraries(program, Recorded.workIn(directory));
        return new Recorded(directory, options, command, "MIDPOINT=1");
    }

    public static void recordAndReplay(String program, Mode mode, Path directory, String... arguments)
            throws IOException {
        recordAndReplay(program, mode.options(), Replays.ALSO_FROM_CHECKPOINTS, directory, arguments);
    }

    static Outcome recordAndReplay(
            String program, RecordingOptions options, Replays replays, Path directory, String... arguments)
            throws IOException {
        try (Recorded run = start(program, options, directory, arguments)) {
            assertThat(run.awaitEnd()).as(() -> run.stderr() + run.warnings()).isEqualTo(expectedStatus(program));
            Outcome outcome = new Outcome(run.stdout(), run.status().modes());
            Manifest manifest = run.seal();
            assertThat(manifest.gaps()).as("gaps; %s", run.warnings()).isEmpty();
            Replayed whole = Replayed.of(run.incident()).assertFaithful();
            if (!TestPrograms.directives(program, "unrecorded").isEmpty()) {
                assertThat(run.warnings()).isNotEmpty().allMatch(warning -> warning.contains("unrecorded"));
                Set<String> replayed = whole.stdout().lines().collect(Collectors.toSet());
                assertSameOutput(
                        Stream.of(run.stdout().split("(?<=\n)"))
                                .filter(line -> line.lines().allMatch(replayed::contains))
                                .collect(Collectors.joining()),
                        whole,
                        run.incident());
                return outcome;
            }
            assertThat(run.warnings()).isEmpty();
            assertSameOutput(run.stdout(), whole, run.incident());
            assertThat(whole.result().fromStart()).isTrue();
            assertThat(whole.result().checkpointsVerified())
                    .as("checkpoints verified")
                    .isPositive();
            if (replays == Replays.WHOLE) {
                return outcome;
            }
            Replayed later =
                    Replayed.of(run.incident(), 0, firstMidpoint(manifest)).assertFaithful();
            assertThat(later.result().fromStart()).isFalse();
            assertThat(later.result().events()).isLessThan(whole.result().events());
            if (options.tracksWrites()) {
                assertSameInParts(whole, run.incident());
            }
            return outcome;
        }
    }

    /** With every call site rewritten at once, and all threads running free from the first instruction. */
    public static void observe(String program, Path directory) throws IOException {
        try (Recorded run =
                start(program, Mode.REWRITTEN_AND_TRACKED.options().mode(RecordingMode.OBSERVE), directory)) {
            assertThat(run.awaitEnd()).as(() -> run.stderr() + run.warnings()).isEqualTo(expectedStatus(program));
            Manifest manifest = run.seal();
            assertThat(manifest.gaps()).as("gaps; %s", run.warnings()).isEmpty();
            assertThat(manifest.stretches()).isNotEmpty().noneMatch(Manifest.Stretch::isExact);
            try (IncidentFile file = IncidentFile.open(run.incident())) {
                assertThat(new ObservedLog(file).forwards(0, Long.MAX_VALUE))
                        .anyMatch(event ->
                                event instanceof ObservedEvent.Call call && call.number() == SyscallNumbers.ACCESS);
            }
        }
    }

    /** Its groups are made to leave exactness again and again, and what is exact in between must not diverge. */
    public static void switchAtRandom(String program, long seed, Path directory, String... arguments)
            throws IOException {
        try (Recorded run = start(program, Mode.REWRITTEN_AND_TRACKED.options(), directory, arguments)
                .allowObserving()) {
            try (ForcedSwitches unused = new ForcedSwitches(
                    seed, LONGEST_EXACT_NS, () -> run.status().pids())) {
                assertThat(run.awaitEnd())
                        .as(() -> run.stderr() + run.warnings())
                        .isEqualTo(expectedStatus(program));
            }
            assertThat(run.seal().gaps()).as("gaps; %s", run.warnings()).isEmpty();
            assertThat(Replayed.of(run.incident()).result().divergences().stream()
                            .map(Divergence::describe))
                    .isEmpty();
        }
    }

    private static void assertSameOutput(String original, Replayed replay, Path incident) {
        if (!new WriteReordering(OutputWrites.in(incident), replay.stdout()).canGive(original)) {
            assertThat(replay.stdout())
                    .as("output, in which only writes that overlapped may change places")
                    .isEqualTo(original);
        }
    }

    private static void assertSameInParts(Replayed whole, Path incident) {
        Replayed split = Replayed.inParts(incident).assertFaithful();
        assertThat(split.stdout()).isEqualTo(whole.stdout());
        assertThat(split.result().events()).isEqualTo(whole.result().events());
        assertThat(split.result().checkpointsVerified())
                .isEqualTo(whole.result().checkpointsVerified());
    }

    /** With a short interval, one may come before the program has done anything. */
    private static int firstMidpoint(Manifest manifest) {
        int index = manifest.checkpoints().stream()
                .map(checkpoint -> checkpoint.reason().equals("periodic")
                        && checkpoint.processes().stream().anyMatch(position -> position.events() > 0))
                .toList()
                .indexOf(true);
        assertThat(index).as("a checkpoint at the midpoint").isPositive();
        return index + 1;
    }
}
