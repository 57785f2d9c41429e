package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Capabilities;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A patient agent waits as long as the recorder lives, so it must notice by itself when no answer can come. */
class UnanswerableRequestTest {
    private static final int SYS_PTRACE = 19;

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(chars = {'f', 'g'})
    void theProgramGoesOn(char command) throws Exception {
        try (Target target = new Target(directory, Target.fixture("awkward"));
                Attached attached = Capabilities.without(1L << SYS_PTRACE, () -> new Attached(directory))) {
            assertThat(target.nextLine()).isEqualTo("ready");
            attached.attach(target.pidOf("awkward"));
            assertThat(target.ask(command)).isEqualTo("worked");
        }
    }
}
