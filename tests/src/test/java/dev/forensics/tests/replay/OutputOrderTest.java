package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.replay.ReplayOptions;
import dev.forensics.replay.Replayer;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.incident.IncidentFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The order in which a replay prints writes that overlapped. */
class OutputOrderTest {
    @Test
    void aWriteComesBeforeOneThatBeganLaterAndEndedSooner(@TempDir Path directory) throws IOException {
        List<String> command =
                List.of(TestPrograms.build("fixtures/overtaken_write.c").toString());
        try (Recorded run = new Recorded(directory, Recorded.whole(), command)) {
            assertThat(run.awaitEnd()).isZero();
            run.seal();
            ByteArrayOutputStream both = new ByteArrayOutputStream();
            try (IncidentFile incident = IncidentFile.open(run.incident())) {
                Replayer.replay(incident, new ReplayOptions(0, 0, both, both, warning -> {}));
            }

            assertThat(both.toString(StandardCharsets.ISO_8859_1).indexOf("later"))
                    .isEqualTo(run.stdout().length())
                    .isPositive();
        }
    }
}
