package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.ProcFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A program needs the agent gone, and no recorder is there to restore its code. */
class LeavingAloneTest {
    @TempDir
    Path directory;

    /** Returns the signals that it caught before. */
    private List<String> recordAndAbandon(Target target) throws IOException {
        assertThat(target.nextLine()).isEqualTo("ready");
        int pid = target.pidOf("takes_over");
        List<String> caught = caughtSignals(target);
        try (Attached attached = new Attached(directory)) {
            attached.attach(pid);
            target.work();
        }
        assertThat(caughtSignals(target)).isNotEqualTo(caught);
        return caught;
    }

    private static List<String> caughtSignals(Target target) {
        return ProcFiles.field(target.pidOf("takes_over"), "status", "SigCgt");
    }

    @ParameterizedTest
    @ValueSource(chars = {'s', 'l'})
    void theAgentRestoresTheCodeAndLeaves(char command) throws IOException {
        try (Target target = new Target(directory, Target.fixture("takes_over"))) {
            List<String> caught = recordAndAbandon(target);
            assertThat(target.ask(command)).isEqualTo("worked");
            target.work();
            assertThat(caughtSignals(target)).isEqualTo(caught);
        }
    }

    @Test
    void itNeverUndoesTheProgramsOwnChanges() throws IOException {
        try (Target target = new Target(directory, Target.fixture("takes_over"))) {
            List<String> caught = recordAndAbandon(target);
            assertThat(target.ask('p')).isEqualTo("worked");
            assertThat(target.ask('l')).isEqualTo("worked");
            assertThat(caughtSignals(target)).isNotEqualTo(caught);
        }
    }
}
