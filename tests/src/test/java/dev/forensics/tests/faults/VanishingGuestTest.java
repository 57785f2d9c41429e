package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VanishingGuestTest {
    @ParameterizedTest
    @CsvSource({"kill, word", "kill, wait", "exec, word", "exec, wait"})
    void theParentGoesOnAndIsRecordedAgain(String how, String waitsOn, @TempDir Path directory) throws IOException {
        List<String> command =
                List.of(TestPrograms.build("fixtures/vanishing_guest.c").toString(), how, waitsOn);
        try (Recorded run = new Recorded(directory, Recorded.whole(), command)) {
            Waiting.until("the parent waits", run::stdout, text -> text.contains("gone"));
            Waiting.forExactness(run.recording().recorder());
            run.recording().recorder().checkpoint();
            Files.createFile(Recorded.workIn(directory).resolve("go"));
            assertThat(run.awaitEnd()).as(run.stderr()).isZero();
            run.allowObserving().seal();
            Replayed replayed = Replayed.of(run.incident());
            assertThat(replayed.result().divergences()).isEmpty();
            assertThat(replayed.stdout()).endsWith("recorded again\n");
        }
    }
}
