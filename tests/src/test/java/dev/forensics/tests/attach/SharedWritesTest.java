package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.attach.StoreCensus.Region;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The observed fast path writes nothing that another thread writes, as every instruction of it shows. */
@Timeout(300)
class SharedWritesTest {
    /** So many log more than a block holds. */
    private static final int ROUNDS_OF_A_BLOCK = 8;

    @TempDir
    Path directory;

    private StoreCensus census(RecordingOptions options, int rounds, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(Target.fixture("usual_calls")));
        command.addAll(List.of(arguments));
        try (Target target = new Target(directory, command.toArray(String[]::new));
                Attached attached = new Attached(
                        directory,
                        options.checkpointInterval(Duration.ofHours(1)).trapsBeforeRewrite(1))) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("usual_calls");
            attached.recorder.attach(pid);
            attached.recorder.checkpoint();
            String answer = target.ask('w');
            assumeFalse(answer.contains("unavailable"), answer);
            int tid = Integer.parseInt(answer.replace("thread ", ""));
            warmUp(target, attached, pid, tid);
            // Sealing drains the thread's blocks, as the recorder does whenever it comes by.
            Window.of(attached.recorder, directory);
            try (ProcessMemory memory = ProcessMemory.open(pid)) {
                StoreCensus census = new StoreCensus(memory, tid);
                try {
                    target.send((char) (rounds + 1));
                    for (int round = 0; round <= rounds; round++) {
                        census.stepTo(SyscallNumbers.GETPPID, round > 0);
                        // The answer takes a turn of the recorder, which therefore cannot fall behind.
                        attached.recorder.status();
                    }
                    census.classify();
                } finally {
                    census.release();
                }
                System.out.printf(
                        "%s%s, %d rounds: stores %s%n", options.mode(), List.of(arguments), rounds, census.stores);
                assertThat(census.calls)
                        .contains(
                                SyscallNumbers.READ,
                                SyscallNumbers.WRITE,
                                SyscallNumbers.FUTEX,
                                SyscallNumbers.EPOLL_WAIT,
                                SyscallNumbers.ACCEPT,
                                SyscallNumbers.CLOSE);
                return census;
            }
        }
    }

    /** A rewrite is put off if the other thread is slow to stop for it, so this goes on until no call traps. */
    private static void warmUp(Target target, Attached attached, int pid, int tid) {
        target.await(
                "the other thread's pause",
                () -> ProcFiles.threads(pid).stream()
                        .anyMatch(each -> ProcFiles.text(each, "syscall").startsWith(SyscallNumbers.PAUSE + " ")));
        Awaitility.await("a round with no trap").atMost(Duration.ofMinutes(2)).until(() -> {
            long trapped = attached.recorder.status().trappedCalls();
            target.ask((char) 1);
            target.awaitInput(tid);
            return attached.recorder.status().trappedCalls() == trapped;
        });
    }

    private static void assertWritesOnlyItsOwn(StoreCensus census) {
        assertThat(census.otherStores).isEmpty();
        assertThat(census.stores).containsOnlyKeys(Region.OWN_THREAD_BLOCK, Region.OWN_LOG_BLOCK, Region.OWN_STACK);
        assertThat(census.logBlocks).as("log blocks written").hasSizeGreaterThan(1);
    }

    @Test
    void noneInModeObserve() throws IOException {
        assertWritesOnlyItsOwn(census(Attached.patient().mode(RecordingMode.OBSERVE), ROUNDS_OF_A_BLOCK));
    }

    @Test
    void noneWhileAGroupThatCouldBeExactIsObserved() throws IOException {
        assertWritesOnlyItsOwn(census(Attached.patient().mode(RecordingMode.AUTO), ROUNDS_OF_A_BLOCK, "aio"));
    }

    @Test
    void theSameCountFindsTheTokenAndTheStreamOfAnExactGroup() throws IOException {
        StoreCensus census = census(Attached.patient(), 1);
        assertThat(census.stores.get(Region.OTHER)).isPositive();
        assertThat(census.otherStores)
                .as("stores to the arena")
                .anyMatch(store -> store.contains("writes " + Long.toHexString(Abi.ARENA_START >> 24)));
    }
}
