package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.abi.Signals;
import dev.forensics.tests.support.Capabilities;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A process installs a filter while it is attached. The filter outlasts the recorder, and the agent is no way out. */
class SandboxedServiceTest {
    @TempDir
    Path directory;

    private Target start() throws IOException {
        Target target = new Target(directory, Target.fixture("sandboxed"));
        assertThat(target.nextLine()).isEqualTo("ready");
        return target;
    }

    private static void assertKilledForAnOffence(Target target) throws IOException {
        target.send('k');
        assertThat(target.awaitStatus()).isEqualTo(128 + Signals.SIGSYS);
    }

    @Test
    void theFilterStillBindsAfterADetach() throws IOException {
        try (Target target = start()) {
            AttachTest.recordAndReplay(directory, target, target.pidOf("sandboxed"), "wsw");
            assertThat(target.ask('j')).isEqualTo("worked");
            assertKilledForAnOffence(target);
        }
    }

    @Test
    void theFilterStillBindsWithNoRecorder() throws IOException {
        try (Target target = start()) {
            try (Attached attached = new Attached(directory)) {
                attached.attach(target.pidOf("sandboxed"));
                target.work();
            }
            assertThat(target.ask('s')).isEqualTo("worked");
            assertThat(target.ask('j')).isEqualTo("worked");
            assertKilledForAnOffence(target);
        }
    }

    /** The attach stops a thread that sleeps, and its filter kills for the call with which the kernel would resume it. */
    @Test
    void aRefusedAttachMakesNoCallThatTheFilterPunishes() throws IOException {
        try (Target target = start()) {
            int pid = target.pidOf("sandboxed");
            assertThat(target.ask('s')).isEqualTo("worked");
            target.awaitRest(pid);
            RefusalTest.assertRefused(directory, target, pid, "seccomp filter");
            target.awaitRest(pid);
            target.work();
        }
    }

    @Test
    void aJumpIntoTheAgentGainsNoCallThatReachesOutside() throws IOException {
        try (Target target = start();
                Attached attached = new Attached(directory)) {
            attached.attach(target.pidOf("sandboxed"));
            assertThat(target.ask('s')).isEqualTo("worked");
            assertThat(target.ask('j')).isEqualTo("worked");
        }
    }

    @Test
    void itCanBeAttachedAgainIfTheFilterLetsTheAgentArrive() throws IOException {
        assumeTrue(
                Capabilities.mayReadFilters(),
                "reading a seccomp filter needs CAP_SYS_ADMIN, and no filter on the reader");
        try (Target target = start()) {
            int pid = target.pidOf("sandboxed");
            AttachTest.recordAndReplay(directory, target, pid, "rw");
            AttachTest.recordAndReplay(directory, target, pid, "ww");
            target.work();
        }
    }
}
