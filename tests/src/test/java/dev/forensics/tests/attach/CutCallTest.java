package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.agent.Abi;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.arena.AgentMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** mid_call.c fails if a transfer returns short or garbled, or a wait ends early or with another result. */
class CutCallTest {
    private static final long PAUSE_NS = 250_000_000;
    /** Twice the timeout in all. A slower machine makes the pauses longer, and so cannot fail the test. */
    private static final int PAUSES = 8;

    @TempDir
    Path directory;

    private Target target;
    private Attached attached;
    private int pid;

    private void start(String... arguments) throws IOException {
        target = new Target(
                directory, "sh", "-c", "exec \"$0\" " + String.join(" ", arguments), Target.fixture("mid_call"));
        attached = new Attached(directory);
        assertThat(target.nextLine()).isEqualTo("ready");
        pid = target.pidOf("mid_call");
    }

    @AfterEach
    void stop() {
        attached.close();
        target.close();
    }

    private void attachInVain() {
        assertThatThrownBy(() -> attached.recorder.attach(pid)).hasMessageContaining("shares its address space");
    }

    private void attachOrDetach(int round) {
        if (round % 2 == 0) {
            attached.attach(pid);
        } else {
            attached.recorder.detach();
        }
    }

    private void letThemWait() {
        assumeTrue(Files.exists(Path.of("/proc/self/sched")), "needs /proc/PID/sched");
        target.awaitRest(pid);
        LockSupport.parkNanos(PAUSE_NS);
    }

    @Test
    void timeoutsRunOnThroughAttachAndDetach() throws IOException {
        start("timeouts");
        target.ask('s');
        for (int round = 0; round < PAUSES; round++) {
            letThemWait();
            attachOrDetach(round);
        }
        target.awaitRest(pid);
        target.work();
    }

    @Test
    void soDoThoseOfAsynchronousInterfaces() throws IOException {
        target = new Target(directory, Target.fixture("ring_timeouts"));
        attached = new Attached(directory, Attached.patient().mode(RecordingMode.OBSERVE));
        assumeTrue(target.nextLine().equals("ready"), "needs io_uring and AIO");
        pid = target.pidOf("ring_timeouts");
        target.ask('s');
        for (int round = 0; round < PAUSES; round++) {
            letThemWait();
            attachOrDetach(round);
        }
        target.awaitRest(pid);
        target.work();
    }

    @Test
    void timeoutsRunOnThroughRefusedAttaches() throws IOException {
        start("timeouts", "refused");
        target.ask('s');
        for (int round = 0; round < PAUSES; round++) {
            letThemWait();
            attachInVain();
        }
        target.awaitRest(pid);
        target.work();
    }

    @Test
    void transfersGoOnThroughAttachAndDetachAndReplay() throws IOException {
        start("transfers");
        for (int round = 0; round < 8; round++) {
            target.awaitRest(pid);
            attachOrDetach(round);
            if (round % 3 != 1) {
                target.work();
            }
        }
        target.awaitRest(pid);
        attached.close();
        attached = new Attached(directory);
        attached.attach(pid);
        assertThat(target.ask('f')).isEqualTo("finished");
        assertThat(attached.replayAnswers(target, pid)).isEqualTo("finished\n");
    }

    /** Stopping the process holds the moment in which the attach has it out of its call. */
    @Test
    void aSignalThatComesMeanwhileStillInterruptsTheCall() throws IOException {
        start("signal");
        try (PidHandle process = PidHandle.open(pid)) {
            for (Runnable change : List.<Runnable>of(() -> attached.recorder.attach(pid), attached.recorder::detach)) {
                target.awaitInput(pid);
                process.signal(Signals.SIGSTOP);
                target.await("the stop", () -> TaskStat.of(pid).orElseThrow().isStopped());
                process.signal(Signals.SIGUSR1);
                CompletableFuture<Void> changed = CompletableFuture.runAsync(change);
                target.await("the change", () -> changed.isDone() || hasOrderToLeave());
                process.signal(Signals.SIGCONT);
                assertThat(target.nextLine()).isEqualTo("interrupted");
                changed.join();
                attached.awaitRecording();
            }
        }
    }

    private boolean hasOrderToLeave() {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            return new AgentMemory(memory).local(Abi.LOCAL_AT_MUST_LEAVE) != 0;
        }
    }

    @Test
    void transfersGoOnThroughRefusedAttaches() throws IOException {
        start("transfers", "refused");
        for (int round = 0; round < 3; round++) {
            target.awaitRest(pid);
            attachInVain();
            target.work();
        }
        assertThat(target.ask('f')).isEqualTo("finished");
    }
}
