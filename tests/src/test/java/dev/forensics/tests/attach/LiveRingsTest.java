package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A recorder comes and goes while io_uring or AIO requests are pending, and the program checks all that they read. */
@Timeout(300)
class LiveRingsTest {
    private static final int MOST_TRIES = 8;

    @TempDir
    Path directory;

    private static List<MapsEntry> ringsOf(int pid) {
        return MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .filter(entry ->
                        entry.path().contains("[io_uring]") || entry.path().contains("[aio]"))
                .toList();
    }

    /** The requests that are older than the agent end exactness when they complete. A divergence fails at once. */
    private void awaitExactAnswer(Target target, Attached attached) throws IOException {
        for (int tries = 1; ; tries++) {
            target.work();
            attached.awaitRecording();
            String answer = target.work();
            attached.recorder.checkpoint();
            target.work();
            attached.recorder.checkpoint();
            Window window = Window.of(attached.recorder, directory);
            Replayed replayed = Replayed.of(window.file()).assertExactStretchesFaithful();
            if (replayed.stdout().contains(answer + "\n") && replayed.result().checkpointsVerified() > 0) {
                return;
            }
            assertThat(tries).as("tries, which gave %s", window.stretches()).isLessThan(MOST_TRIES);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"enter", "epoll", "poll", "aio", "provided"})
    void replayAfterAnAttachAndAreBackInPlaceAfterADetach(String kind) throws IOException {
        try (Target target = new Target(directory, Target.fixture("busy_ring"), kind);
                Attached attached = new Attached(directory)) {
            assumeFalse(target.nextLine().contains("unavailable"), target.output());
            int pid = target.pidOf("busy_ring");
            List<MapsEntry> before = ringsOf(pid);
            attached.recorder.attach(pid);
            awaitExactAnswer(target, attached);
            assertThat(target.ask('f')).startsWith("worked");
            awaitExactAnswer(target, attached);
            attached.recorder.detach();
            target.work();
            assertThat(ringsOf(pid)).isNotEmpty().isEqualTo(before);
            assertThat(attached.warnings).isEmpty();
        }
    }

    @Test
    void stayInPlaceIfAChildSharesThem() throws IOException {
        try (Target target = new Target(directory, Target.fixture("busy_ring"), "enter");
                Attached attached = new Attached(directory)) {
            assumeFalse(target.nextLine().contains("unavailable"), target.output());
            int pid = target.pidOf("busy_ring");
            target.ask('k');
            List<MapsEntry> before = ringsOf(pid);
            attached.recorder.attach(pid);
            attached.recorder.checkpoint();
            target.work();
            assertThat(Window.of(attached.recorder, directory).stretches())
                    .isNotEmpty()
                    .noneMatch(stretch -> stretch.startsWith("exact"));
            assertThat(ringsOf(pid)).isEqualTo(before);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"enter", "poll", "aio"})
    void areBackInPlaceOnceTheRecorderIsGone(String kind) throws IOException {
        try (Target target = new Target(directory, Target.fixture("busy_ring"), kind)) {
            assumeFalse(target.nextLine().contains("unavailable"), target.output());
            int pid = target.pidOf("busy_ring");
            List<MapsEntry> before = ringsOf(pid);
            try (Attached attached = new Attached(directory, Recorded.whole().stallLimit(Duration.ofSeconds(20)))) {
                attached.recorder.attach(pid);
                target.await("a shadow", () -> !ringsOf(pid).equals(before));
            }
            target.await("the ring", () -> ringsOf(pid).equals(before));
            target.work();
        }
    }

    /** Any other round costs a preemption. */
    @Test
    void showAProgramThatPollsMostCompletionsAtItsFirstLook() throws IOException {
        try (Recorded run = new Recorded(directory, Recorded.whole(), List.of(Target.fixture("polls_ring")))) {
            int status = run.awaitEnd();
            assumeFalse(run.stdout().contains("unavailable"), run.stdout());
            assertThat(status).isZero();
            assertThat(Integer.parseInt(run.stdout().strip())).isGreaterThan(50);
            run.seal();
            Replayed.of(run.incident()).assertFaithful();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"basics/aio_fallback.c", "basics/io_uring_fallback.c"})
    void areMissingWhereTheyAreNotAllowed(String program) throws IOException {
        List<String> command = List.of(TestPrograms.build(program).toString());
        try (Recorded run = new Recorded(directory, Recorded.whole().allowsAsynchronousIo(false), command)) {
            assertThat(run.awaitEnd()).isZero();
            assertThat(run.stdout()).endsWith(" -1\n");
        }
    }
}
