package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** contenders.c answers only if its lock excludes, no worker has aborted, and each has had its turns. */
class SharedLockTest {
    @TempDir
    Path directory;

    private Target target;
    private Attached attached;

    @BeforeEach
    void start() throws IOException {
        target = new Target(directory, Target.fixture("contenders"));
        attached = new Attached(directory);
        assumeFalse(target.nextLine().contains("unavailable"), "needs priority-inheritance locks");
    }

    @AfterEach
    void stop() {
        attached.close();
        target.close();
    }

    private void ask(String commands) throws IOException {
        for (char command : commands.toCharArray()) {
            assertThat(target.ask(command)).isEqualTo("worked");
        }
    }

    @Test
    void recordedAndUnrecordedWorkersAgree() throws IOException {
        for (int pid : target.pidsOf("contenders")) {
            attached.attach(pid);
            ask("wd");
        }
        ask("gdw");
        attached.recorder.detach();
        ask("wd");
    }

    @Test
    void workersThatWereWaitingAtTheAttachReplay() throws IOException {
        List<Integer> pids = target.pidsOf("contenders");
        attached.recorder.together(() -> pids.forEach(attached.recorder::attach));
        attached.awaitRecording();
        ask("wdw");
        assertThat(attached.replayAnswers(target, pids.get(0))).isEqualTo("worked\n".repeat(3));
        ask("wd");
    }
}
