package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.report.Report;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.unwind.StackFrame;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Faults whose trail lies wholly or partly in an observed stretch. */
class ObservedCrashTest {
    private static final String SOURCE = ParallelCrash.SOURCE;
    private static final int OFFSET_OF_BAD_BYTES = "GET /rename?name=".length() + 24;

    @TempDir
    static Path directory;

    @BeforeAll
    static void build() throws IOException {
        for (String optimisation : List.of("-O0", "-O2")) {
            Cases.build(SOURCE, directory.resolve(optimisation), optimisation);
        }
    }

    private static Report report(String optimisation, String bug, String beforeCause, String beforeCrash)
            throws IOException {
        return Cases.report(
                new ParallelCrash(directory.resolve(optimisation), bug, beforeCause, beforeCrash).record(directory));
    }

    /** Each link's kind, after a tilde if it is inferred. */
    private static List<String> steps(Report report) {
        return report.trail().stream()
                .map(link -> (link.inferred() ? "~" : "") + link.kind())
                .toList();
    }

    private static TrailLink last(Report report) {
        return report.trail().get(report.trail().size() - 1);
    }

    @Test
    void anOverflowLeadsToItsCheckpointAndItsInput() throws IOException {
        Report report = report("-O0", "overflow", "c", "c");

        assertThat(report.mode()).isEqualTo("observed");
        assertThat(report.culprit()).as("the write was not seen").isNull();
        assertThat(steps(report)).containsExactly("crash", "~read", "~checkpoint", "~input");
        TrailLink.Evidence load = report.trail().get(1).evidence();
        TrailLink.Evidence before = report.trail().get(2).evidence();
        assertThat(load.value()).as("<img/src").isEqualTo("0x6372732f676d693c");
        assertThat(before.address()).isEqualTo(load.address());
        assertThat(before.checkpoint()).as("that before the cause").isEqualTo(2);
        assertThat(before.value()).as("a pointer into the program").matches("0x[56]\\p{XDigit}{11}");
        TrailLink input = last(report);
        assertThat(input.evidence().offset()).isEqualTo(OFFSET_OF_BAD_BYTES);
        assertThat(input.tid()).isEqualTo(report.threads().get(0).tid());
        assertThat(input.call().peer()).contains(report.request().peer());
        assertThat(report.request().protocol()).isEqualTo("http");
        assertThat(report.request().summary()).startsWith("GET /rename?name=</script>\\x1b[2J");

        assertThat(report.threads())
                .hasSize(4)
                .allSatisfy(thread -> assertThat(thread.stack())
                        .extracting(StackFrame::file)
                        .anyMatch(file -> (file + "").endsWith(SOURCE)))
                .anySatisfy(ticker -> {
                    assertThat(ticker.name()).isEqualTo("ticker");
                    assertThat(ticker.lastCalls())
                            .allMatch(call -> call.tid() == ticker.tid())
                            .extracting(DecodedEvent::name)
                            .contains("poll")
                            .doesNotContain("access", "read");
                })
                .anySatisfy(idler -> assertThat(idler.waitsFor()).matches("in read on descriptor \\d+<tcp .*>"))
                .anySatisfy(main -> assertThat(main.waitsFor())
                        .isEqualTo("for thread " + report.threads().get(0).tid() + " to end"));
    }

    @ParameterizedTest
    @CsvSource({
        "-O2, handler, hits, 0x0",
        "-O0, strlen, greeting, 0x0",
        "-O2, memcpy, copy, 0x0",
        "-O2, hook, hook, 0x0",
        "-O0, slot, slot, 0x7abbccdd"
    })
    void findsTheLoadAndNoInput(String optimisation, String bug, String line, String value) throws IOException {
        Report report = report(optimisation, bug, "c", "");

        assertThat(report.signal()).isEqualTo("SIGSEGV");
        assertThat(steps(report)).containsExactly("crash", "~read", "~checkpoint");
        TrailLink load = report.trail().get(1);
        assertThat(load.at().file() + ":" + load.at().line()).endsWith(Cases.placeOf(SOURCE, "LOAD " + line));
        assertThat(load.evidence().value()).isEqualTo(value);
        assertThat(last(report).evidence().value()).isNotNull().isNotEqualTo(value);
        assertThat(report.request().summary()).isEqualTo("GET \"name=ann \"");
    }

    @Test
    void aNullResultIsBlamedOnItsCallAsInference() throws IOException {
        Report report = report("-O0", "lookup", "", "");
        Cases.assertBlames(report, SOURCE, "CULPRIT lookup");
        assertThat(report.culprit().inferred()).isTrue();
    }

    @Test
    void aSmashedCanaryLeadsToItsInput() throws IOException {
        Cases.build(SOURCE, directory.resolve("guarded"), "-O2", "-fstack-protector-strong");
        Report report = report("guarded", "stack", "c", "");
        assertThat(report.summary()).contains("a smashed stack");
        assertThat(steps(report)).containsExactly("crash", "~checkpoint", "~input");
    }

    @Test
    void theTrailGoesOnExactlyWhereTheValueIsOlderThanTheObserving() throws IOException {
        Report report = report("-O2", "null", "e", "oceo");

        assertThat(steps(report)).containsExactly("crash", "~read", "~checkpoint", "write");
        Cases.assertBlames(report, SOURCE, "CULPRIT null");
        assertThat(report.culprit().inferred()).isTrue();
        assertThat(report.culprit().event()).isPositive();
        assertThat(report.culprit().tid()).isNotEqualTo(report.threads().get(0).tid());
    }

    @Test
    void anExactTrailGoesOnByInference() throws IOException {
        Report report = report("-O2", "overflow", "eo", "e");

        assertThat(report.mode()).isEqualTo("exact");
        assertThat(steps(report)).containsExactly("crash", "read", "~checkpoint", "~input");
        assertThat(report.trail().get(2).text()).contains("the end of an exact stretch");
        assertThat(last(report).call().observed()).isTrue();
        assertThat(last(report).call().fdName()).startsWith("tcp 127.0.0.1:");
        assertThat(report.culprit()).isNull();
    }

    @Test
    void anExactInputIsFoundForAnObservedCopy() throws IOException {
        Report report = report("-O2", "late-copy", "e", "o");

        assertThat(steps(report)).containsExactly("crash", "~read", "~checkpoint", "~input");
        assertThat(last(report).call().event())
                .isPositive()
                .isEqualTo(report.request().event());
        assertThat(last(report).call().data()).contains("<img/src");
    }

    @Test
    void anExactCrashHasItsRequestAndNoInference() throws IOException {
        Report report = report("-O2", "overflow", "e", "");

        assertThat(steps(report)).containsExactly("crash", "write", "input");
        Cases.assertBlames(report, SOURCE, "CULPRIT name");
        assertThat(report.culprit().inferred()).isFalse();
        assertThat(report.request().event()).isEqualTo(last(report).event());
        assertThat(report.request().peer()).startsWith("127.0.0.1:");
    }
}
