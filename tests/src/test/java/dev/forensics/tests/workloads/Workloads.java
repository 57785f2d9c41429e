package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.RecorderStatus;
import dev.forensics.replay.ReplayResult;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** What the tests of services and of commands have in common. bin/test-long sets the properties. */
final class Workloads {
    private static final int CALLS_PER_FALLBACK = 10_000;

    private Workloads() {}

    static boolean isNamed(String name) {
        return List.of(System.getProperty("forensics.workloads", "").split(",")).contains(name);
    }

    /** Those that -Dforensics.workloads=NAME,NAME picks, else all, each -Dforensics.repeats times. */
    static <T> Stream<T> chosen(Stream<T> all) {
        String names = System.getProperty("forensics.workloads", "");
        return repeated(all.filter(one -> names.isEmpty() || isNamed(one.toString())));
    }

    static <T> Stream<T> repeated(Stream<T> all) {
        return all.flatMap(one -> Collections.nCopies(Integer.getInteger("forensics.repeats", 1), one).stream());
    }

    /** Waits for a clean end, and replays a recording that has no gaps and hardly any unknown calls. */
    static Replayed replayToEnd(String name, Recorded run) throws IOException {
        assertThat(run.awaitEnd()).as(() -> run.stderr() + run.warnings()).isZero();
        RecorderStatus status = run.status();
        assertThat(run.seal().gaps()).as("gaps; %s", run.warnings()).isEmpty();
        assertThat(status.gaps())
                .as("gaps before the window; %s", run.warnings())
                .isZero();
        assertThat(run.warnings()).isEmpty();
        long fallbacks = status.unknownCalls().values().stream()
                .mapToLong(Long::longValue)
                .sum();
        assertThat(fallbacks * CALLS_PER_FALLBACK)
                .as("%s", status.unknownCalls())
                .isLessThan(status.events());
        Replayed replayed = Replayed.of(run.incident()).assertFaithful();
        ReplayResult result = replayed.result();
        System.out.printf(
                "%s: %d events recorded, %d by the fallback; %.1f s replayed in %.1f s, %d checkpoints verified%n",
                name,
                status.events(),
                fallbacks,
                result.recordedSeconds(),
                result.replaySeconds(),
                result.checkpointsVerified());
        return replayed;
    }

    /** Writes that were in the kernel at the same time have no defined order. */
    static void assertSameOutput(Replayed replayed, Recorded run) {
        assertThat(sortedLines(replayed.stdout())).isEqualTo(sortedLines(run.stdout()));
        assertThat(sortedLines(replayed.stderr())).isEqualTo(sortedLines(run.stderr()));
    }

    private static List<String> sortedLines(String text) {
        return text.lines().sorted().toList();
    }
}
