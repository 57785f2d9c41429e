package dev.forensics.tests.language.node;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.report.Report;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.daemon.FailingService;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** In each of these the service reads another request between the bad one and its failure. */
class NodeServiceTest {
    private static final Path SHOP = Nodes.SOURCES.resolve("shop.js");
    private static final String DEBIANS_MODULES = "NODE_PATH=/usr/share/nodejs";

    @TempDir
    Path directory;

    static List<String> nodes() {
        return Nodes.all();
    }

    @ParameterizedTest
    @MethodSource("nodes")
    void expressDiesFromOneBadRequestAmongMany(String node) throws Exception {
        String badPath = "/quote?plan=gold&seats=9";
        JsonNode report = FailingService.run(
                        directory,
                        port -> List.of("env", DEBIANS_MODULES, node, SHOP.toString(), "" + port),
                        number -> "/quote?plan=" + (number % 2 == 0 ? "basic" : "pro") + "&seats=" + (1 + number % 6),
                        badPath)
                .reportRedacting("'gold'", "reading 'cents'", "/quote?", "seats=9");

        JsonNode failure = report.get("failure");
        System.out.println(node + ": the crash was " + report.get("mode").asText());
        assertThat(failure.get("type").asText()).isEqualTo("TypeError");
        assertThat(failure.get("message").asText()).contains("reading 'cents'");
        assertThat(failure.at("/stack/0/function").asText()).isEqualTo("price");
        assertThat(failure.at("/stack/0/file").asText()).isEqualTo(SHOP.toString());
        assertThat(failure.at("/stack/0/line").asInt()).isEqualTo(LanguageSetup.lineOf(SHOP, "// price throws"));
        assertThat(failure.findValuesAsText("value")).as(failure.toString()).contains("'gold'");
        assertThat(report.at("/request/summary").asText()).isEqualTo("GET " + badPath);
    }

    @ParameterizedTest
    @MethodSource("nodes")
    @EnabledIfSystemProperty(named = "forensics.languages.full", matches = "true", disabledReason = "a long test")
    void anObservedCrashOfExpressStillShowsTheValueAndTheRequest(String node) throws IOException {
        Report report = LanguageRun.observed(
                        directory,
                        List.of(node, Nodes.SOURCES.resolve("crowd.js").toString(), "" + Native.freePort()),
                        DEBIANS_MODULES)
                .report();

        assertThat(report.mode()).isEqualTo("observed");
        assertThat(report.culprit().line()).isEqualTo(LanguageSetup.lineOf(SHOP, "// price throws"));
        assertThat(report.failure().stack().get(1).locals()).contains(new StackFrame.Local("plan", "'gold'"));
        assertThat(report.request().summary()).isEqualTo("GET /quote?plan=gold&seats=9");
    }

    @ParameterizedTest
    @MethodSource("nodes")
    void anObservedTimerIsTracedToItsRequest(String node) throws IOException {
        assertTimerIsTraced(node, "--no-expose-gc");
    }

    @Test
    void thatHoldsIfTheErrorIsMovedBeforeItIsPrinted() throws IOException {
        assertTimerIsTraced(nodes().get(0), "--expose-gc");
    }

    private void assertTimerIsTraced(String node, String option) throws IOException {
        String program = Nodes.SOURCES.resolve("callbacks.js").toString();

        Report report =
                LanguageRun.observed(directory, List.of(node, option, program)).report();

        assertThat(report.failure().type()).isEqualTo("SyntaxError");
        assertThat(report.request().summary()).isEqualTo("GET /first");
    }
}
