package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.ServiceRecorder;
import dev.forensics.record.api.RecorderListener;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.trace.syscall.SyscallTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A process that relies on what exactness would take from it keeps that, and is observed under any recorder. */
@Timeout(300)
class ObservedAttachTest {
    @TempDir
    Path directory;

    /** Over more checkpoints, and more time, than a group that could be exact takes to return. */
    static void assertStaysObserved(Target target, ServiceRecorder recorder) throws IOException {
        for (int round = 0; round < 4; round++) {
            long checkpoints = recorder.status().checkpoints();
            recorder.checkpoint();
            target.await("a checkpoint", () -> recorder.status().checkpoints() > checkpoints);
            target.work();
            LockSupport.parkNanos(60_000_000);
            assertThat(recorder.status().modes().exactGroups()).isZero();
        }
        assertThat(recorder.status().inGap()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "ring_server, io_uring, asynchronous_io, io_uring_enter, true",
        "ring_server, aio, asynchronous_io, io_getevents, false",
        "sequences, -, unsupported, read, true",
        "own_gs, serve, unsupported, getppid, true"
    })
    void goesOnThroughAnAttachCheckpointsAndADetach(
            String name, String kind, String reason, String call, boolean allowsRings) throws IOException {
        try (Target target = new Target(directory, Target.fixture(name), kind);
                Attached attached = new Attached(directory, Attached.patient().allowsAsynchronousIo(allowsRings))) {
            assumeFalse(target.nextLine().contains("unavailable"), target.output());
            int pid = target.pidOf(name);
            target.await(
                    "its wait", () -> ProcFiles.field(pid, "status", "State").contains("S"));
            attached.recorder.attach(pid);
            assertStaysObserved(target, attached.recorder);
            Window window = Window.of(attached.recorder, directory);
            assertThat(window.stretches()).containsExactly(reason);
            assertThat(window.calls())
                    .anyMatch(made -> SyscallTable.name(made.number()).equals(call));
            attached.recorder.detach();
            target.work();
            assertThat(attached.warnings).isEmpty();
        }
    }

    @Test
    void aLaterRecorderWithAnotherModeDoesNotMakeItExact() throws IOException {
        assumeTrue(Kernel.call(Kernel.Call.GETEUID) == 0, "taking over an agent takes root");
        try (Target target = new Target(directory, Target.fixture("steady"))) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("steady");
            try (Attached first = new Attached(directory, Attached.patient().mode(RecordingMode.OBSERVE))) {
                first.recorder.attach(pid);
                assertStaysObserved(target, first.recorder);
            }
            try (ServiceRecorder later = ServiceRecorder.adopt(
                            "test", directory.resolve("ring"), Attached.patient(), new RecorderListener() {}, pid)
                    .orElseThrow()) {
                target.await(
                        "the end of the gap",
                        () -> later.status().checkpoints() > 0
                                && !later.status().inGap());
                assertStaysObserved(target, later);
                assertThat(Window.of(later, directory).stretches()).containsOnly("configured");
            }
        }
    }
}
