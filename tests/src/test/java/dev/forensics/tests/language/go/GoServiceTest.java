package dev.forensics.tests.language.go;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.tests.daemon.FailingService;
import dev.forensics.tests.language.CompiledCases;
import dev.forensics.tests.language.LanguageSetup;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class GoServiceTest {
    @ParameterizedTest
    @MethodSource("dev.forensics.tests.language.go.GoCompiler#all")
    void namesTheRequestThatAWorkerDiedFrom(GoCompiler go, @TempDir Path directory) throws Exception {
        String shop =
                new CompiledCases("go/shop.go", directory).build(go.plain()).toString();
        JsonNode report = FailingService.run(
                        directory,
                        port -> List.of(shop, String.valueOf(port)),
                        number -> "/price?user=u" + number + "&plan=" + number % 3,
                        "/price?user=mallory&plan=7")
                .reportRedacting("mallory", "with length 3", "/price?");
        JsonNode frame = report.at("/failure/stack/0");
        assertThat(report.at("/failure/message").asText()).endsWith("index out of range [7] with length 3");
        assertThat(frame.path("line").asInt())
                .isEqualTo(LanguageSetup.lineOf(LanguageSetup.SOURCES.resolve("go/shop.go"), "// fails"));
        assertThat(report.at("/failure/stack").findValuesAsText("value"))
                .anyMatch(value -> value.startsWith("&main.job{plan: 7, user: \"mallory\""));
        assertThat(report.at("/request/summary").asText()).contains("GET /price?user=mallory&plan=7");
    }
}
