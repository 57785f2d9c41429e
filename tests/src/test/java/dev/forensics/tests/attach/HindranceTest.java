package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.trace.syscall.AgentTable;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an exact recording cannot follow is observed, with its events, and exactness returns once it is over. */
@Timeout(300)
class HindranceTest {
    private static final String MARK = "meanwhile\0";
    private static final int MOST_TRIES = 8;

    @TempDir
    Path directory;

    /** As under the daemon, a thread that waits for the token gives up. */
    private static RecordingOptions options() {
        return Recorded.whole().stallLimit(Duration.ofMillis(500));
    }

    private static void start(Target target, Attached attached) {
        assumeFalse(target.nextLine().contains("unavailable"), target.output());
        int pid = target.pidOf("hindrances");
        attached.attach(pid);
        // The table knows every call that can easily be made to block, so it forgets one, as if the kernel were newer.
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            long rows = Abi.DATA_START + Abi.AGENT_DATA_AT_SETTINGS + Abi.SETTINGS_AT_ROWS;
            memory.writeOrThrow(
                    rows + (long) SyscallNumbers.PAUSE * AgentTable.ROW_BYTES, new byte[AgentTable.ROW_BYTES]);
        }
    }

    private static void hinder(Target target) throws IOException {
        String answer = target.ask('h');
        assumeFalse(answer.contains("unavailable"), answer);
        assertThat(answer).startsWith("worked");
    }

    /** On a busy machine an answer may fall into a further observed stretch. A divergence fails at once. */
    private Window awaitExactAnswer(Target target, Attached attached) throws IOException {
        for (int tries = 1; ; tries++) {
            assertThat(tries).as("answers that were not replayed").isLessThan(MOST_TRIES);
            attached.awaitRecording();
            String answer = target.work();
            target.work();
            attached.recorder.checkpoint();
            Window window = Window.of(attached.recorder, directory);
            if (Replayed.of(window.file())
                    .assertExactStretchesFaithful()
                    .stdout()
                    .contains(answer + "\n")) {
                return window;
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "int80, unsupported",
        "rep, token_stuck",
        "unknown-call, token_stuck",
        "killed-guest, unsupported|token_stuck",
        "guest-exec, unsupported",
        "unknown-request, asynchronous_io"
    })
    void isObservedUntilItIsOver(String kind, String reason) throws IOException {
        try (Target target = new Target(directory, Target.fixture("hindrances"), kind);
                Attached attached = new Attached(directory, options())) {
            start(target, attached);
            Window window;
            int tries = 0;
            do {
                // Again if a busy machine let exactness return before the mark, or ended it for a reason of its own.
                hinder(target);
                long checkpoints = attached.recorder.status().checkpoints();
                attached.recorder.checkpoint();
                target.await(
                        "a checkpoint meanwhile",
                        () -> attached.recorder.status().checkpoints() > checkpoints);
                assertThat(target.ask('e')).startsWith("worked");
                window = awaitExactAnswer(target, attached);
                assertThat(++tries)
                        .as("tries, which gave %s", window.stretches())
                        .isLessThan(MOST_TRIES);
            } while (!window.excerpts().contains(MARK)
                    || window.stretches().stream().noneMatch(why -> why.matches(reason)));
            assertThat(window.stretches().stream().dropWhile(why -> !why.equals("exact")))
                    .as("the stretches from the first exact one on")
                    .anyMatch(why -> why.matches(reason));
        }
    }

    @Test
    void noCheckpointMakesAProcessExactThatHasHadAPollingThread() throws IOException {
        try (Target target = new Target(directory, Target.fixture("hindrances"), "polling-thread");
                Attached attached = new Attached(directory, options().waitsForRecorder(true))) {
            start(target, attached);
            hinder(target);
            target.ask('e');
            ObservedAttachTest.assertStaysObserved(target, attached.recorder);
            Window window = Window.of(attached.recorder, directory);
            assertThat(window.stretches()).containsExactly("exact", "asynchronous_io");
            assertThat(window.excerpts()).contains(MARK);
            Replayed.of(window.file()).assertExactStretchesFaithful();
        }
    }

    @ParameterizedTest
    @CsvSource({"EXACT", "OBSERVE"})
    void aChildWithNoDescriptorForItsBufferShowsAsLostEventsUntilItHasOne(RecordingMode mode) throws IOException {
        try (Target target = new Target(directory, Target.fixture("hindrances"), "no-descriptor");
                Attached attached = new Attached(directory, options().mode(mode))) {
            start(target, attached);
            int parent = target.pidOf("hindrances");
            hinder(target);
            target.await("the loss", () -> attached.recorder.status().modes().lostEvents() >= 100);
            attached.recorder.checkpoint();
            assertThat(Window.of(attached.recorder, directory).manifest().stretches())
                    .anyMatch(stretch -> stretch.lostEvents() >= 100);
            target.ask('e');
            int child = attached.recorder.status().pids().stream()
                    .filter(pid -> pid != parent)
                    .findFirst()
                    .orElseThrow();
            target.await("its buffer", () -> {
                attached.recorder.checkpoint();
                return ProcFiles.text(child, "maps").contains(Long.toHexString(Abi.BUFFER_START) + "-");
            });
            if (mode == RecordingMode.EXACT) {
                awaitExactAnswer(target, attached);
            }
        }
    }
}
