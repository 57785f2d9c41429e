package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The agent's memory is not taken from a program that had its limits before the attach. */
@Timeout(300)
class MemoryLimitsTest {
    private static final long SLACK_BYTES = 4 << 20;

    @TempDir
    Path directory;

    private record Room(long limit, long mappableBytes) {
        static Room of(Target target) throws IOException {
            String[] words = target.ask('r').split(" ", -1);
            return new Room(Long.parseLong(words[0]), Long.parseLong(words[1]));
        }

        void assertCovers(Room natively) {
            assertThat(mappableBytes).isBetween(natively.mappableBytes, natively.mappableBytes + SLACK_BYTES);
        }
    }

    private Target start(String limit) throws IOException {
        Target target = new Target(directory, Target.fixture("limited"), limit);
        assertThat(target.nextLine()).isEqualTo("ready");
        return target;
    }

    @ParameterizedTest
    @ValueSource(strings = {"soft", "data"})
    void theProgramKeepsItsRoomThroughEachAttachAndDetach(String limit) throws IOException {
        try (Target target = start(limit)) {
            Room natively = Room.of(target);
            for (int round = 0; round < 3; round++) {
                try (Attached attached = new Attached(directory)) {
                    attached.attach(target.pidOf("limited"));
                    Room recorded = Room.of(target);
                    assertThat(recorded.limit).isEqualTo(natively.limit);
                    recorded.assertCovers(natively);
                    attached.snapshotAndReplay();
                }
                Room.of(target).assertCovers(natively);
            }
        }
    }

    /** Which of the two depends on CAP_SYS_RESOURCE. */
    @Test
    void aTightHardLimitIsRaisedOrTheAttachIsRefused() throws IOException {
        try (Target target = start("hard");
                Attached attached = new Attached(directory)) {
            Room natively = Room.of(target);
            try {
                attached.attach(target.pidOf("limited"));
            } catch (ForensicsException refusal) {
                assertThat(refusal).hasMessageContaining("limit on address space");
            }
            Room.of(target).assertCovers(natively);
            assertThat(Room.of(target).limit).isEqualTo(natively.limit);
        }
    }

    @Test
    void theAgentIsNotLockedIntoAProcessThatLocksNewMemory() throws IOException {
        try (Target target = start("locked");
                Attached attached = new Attached(directory)) {
            int pid = target.pidOf("limited");
            long lockedBytes = ProcFiles.statusBytes(pid, "VmLck");
            attached.attach(pid);
            Room.of(target);
            target.awaitRest(pid);
            assertThat(ProcFiles.statusBytes(pid, "VmLck")).isEqualTo(lockedBytes);
        }
    }
}
