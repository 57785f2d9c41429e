package dev.forensics.tests.language.python;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.tests.daemon.FailingService;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Flask with no setting changed, in the daemon's default mode. */
class PythonServiceTest {
    @ParameterizedTest
    @MethodSource(Pythons.ALL)
    void theReportNamesTheExceptionTheLineTheValueAndTheRequest(String python, @TempDir Path directory)
            throws Exception {
        FailingService.Outcome outcome = FailingService.run(
                directory,
                port -> Pythons.command(python, "shop.py", String.valueOf(port)),
                number -> "/price?plan=team&id=" + number,
                "/price?plan=gold&id=7");
        JsonNode report = outcome.report();
        System.out.println(
                python + ": " + report.path("mode") + ", " + outcome.stored().path("seconds") + " s");
        assertThat(report.at("/failure/language").asText())
                .as(report.toString())
                .isEqualTo("python");
        assertThat(report.at("/failure/type").asText()).isEqualTo("KeyError");
        assertThat(report.at("/failure/message").asText()).isEqualTo("'gold'");
        assertThat(report.at("/culprit/location").asText()).isEqualTo(Pythons.place("price", "shop.py", "the throw"));
        assertThat(report.at("/failure/stack/0/locals/0/value").asText()).isEqualTo("{'id': 7, 'plan': 'gold'}");
        assertThat(report.at("/request/summary").asText()).isEqualTo("GET /price?plan=gold&id=7");
        assertThat(outcome.stored().path("failure").asText()).isEqualTo("KeyError: 'gold'");
    }
}
