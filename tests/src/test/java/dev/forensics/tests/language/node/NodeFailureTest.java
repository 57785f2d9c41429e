package dev.forensics.tests.language.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.travel.Direction;
import dev.forensics.report.Report;
import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader.Detail;
import dev.forensics.report.runtime.ProcessLanguages.Sighting;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.StackFrame.Local;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.language.LanguageSetup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class NodeFailureTest {
    private static final Path PROGRAM = Nodes.SOURCES.resolve("failures.js");
    private static final String USER =
            "{ id: 7, plan: { name: 'gøld€', tags: [ 1.5, 2 ], since: 1970-01-01T00:00:00Z } }";

    @TempDir
    Path directory;

    static List<String> nodes() {
        return Nodes.all();
    }

    /** The short form has only the first way. */
    private static Stream<Arguments> ways(String... ways) {
        return nodes().stream()
                .flatMap(node -> Stream.of(ways)
                        .limit(LanguageSetup.IS_FULL ? ways.length : 1)
                        .map(way -> Arguments.of(node, way)));
    }

    static Stream<Arguments> waysToDie() {
        return ways("awaited", "uncaught", "rejection", "handler", "rejectionHandler", "abort", "worker");
    }

    static Stream<Arguments> oddFailures() {
        return ways("optimised", "string", "reject", "lateExit");
    }

    private static List<String> command(String node, String way) {
        return way.equals("abort")
                ? List.of(node, "--abort-on-uncaught-exception", PROGRAM.toString(), way)
                : List.of(node, Nodes.COMPILATION, PROGRAM.toString(), way);
    }

    private static String place(String function, String mark) throws IOException {
        return function + " (failures.js:" + LanguageSetup.lineOf(PROGRAM, "// " + mark) + ")";
    }

    private static List<String> places(Failure failure) {
        return LanguageRun.places(failure.stack(), "javascript");
    }

    private static void assertIsFailureOfPrice(Failure failure) throws IOException {
        assertThat(failure.language()).isEqualTo("javascript");
        assertThat(failure.describe()).isEqualTo("TypeError: cannot price user 7");
        assertThat(places(failure)).startsWith(place("price", "price throws"), place("bill", "bill calls"));
        assertThat(failure.causes()).singleElement().satisfies(cause -> {
            assertThat(cause.message()).isEqualTo("no plan gøld€\n    at forged (/forged.js:1:1)");
            assertThat(places(cause)).first().isEqualTo(place("rate", "rate throws"));
        });
    }

    @ParameterizedTest
    @MethodSource("waysToDie")
    void theReportShowsTheFirstThrowWithItsArguments(String node, String way) throws IOException {
        Report report = LanguageRun.exact(directory, command(node, way))
                .reportRedacting("cannot price", "gøld€", "forged.js", "id: 7");

        assertIsFailureOfPrice(report.failure());
        assertThat(report.failure().causes().get(0).type()).isEqualTo("PlanError");
        assertThat(report.failure().stack().get(0).locals()).contains(new Local("user", USER));
        assertThat(report.culprit().line()).isEqualTo(LanguageSetup.lineOf(PROGRAM, "// price throws"));
        if (way.equals("awaited")) {
            assertThat(places(report.failure())).contains(place("async handle", "handle awaits"));
        }
    }

    @ParameterizedTest
    @MethodSource("waysToDie")
    void anObservedCrashIsReadFromMemory(String node, String way) throws IOException {
        LanguageRun.observed(directory, command(node, way)).inspect(inspection -> {
            inspection.timeline().seekEnd();
            Failure failure = inspection
                    .languages()
                    .fatal(inspection.view(), inspection.currentThread())
                    .orElseThrow()
                    .failure();

            assertThat(failure).satisfies(NodeFailureTest::assertIsFailureOfPrice);
            if (way.equals("awaited")) {
                assertThat(failure.stack().get(2).locals()).containsExactly(new Local("user", USER));
            }
        });
    }

    @ParameterizedTest
    @MethodSource("nodes")
    @EnabledIfSystemProperty(named = "forensics.languages.full", matches = "true", disabledReason = "a long test")
    void anObservedErrorAtTheEndOfAHeapPageKeepsItsValues(String node) throws IOException {
        String program = Nodes.SOURCES.resolve("page_end.js").toString();
        Report report = LanguageRun.observed(
                        directory, List.of(node, "--allow-natives-syntax", program, directory + "/printed"))
                .report();

        assertThat(report.failure().stack().get(0).locals()).contains(new Local("plan", "'gold'"));
    }

    @ParameterizedTest
    @MethodSource("oddFailures")
    void unusualFailuresAreFoundToo(String node, String way) throws IOException {
        Failure failure =
                LanguageRun.exact(directory, command(node, way)).report().failure();

        switch (way) {
            case "optimised" -> {
                assertThat(places(failure)).startsWith(place("check", "check throws"), place("charge", "charge calls"));
                assertThat(failure.stack().get(1).locals()).containsExactly(new Local("amount", "-41"));
                assertThat(failure.stack().get(0).locals()).first().isEqualTo(new Local("amount", "-41.5"));
            }
            case "lateExit" -> assertIsFailureOfPrice(failure);
            case "string" -> {
                assertThat(failure.describe()).isEqualTo("string: just words");
                assertThat(places(failure)).startsWith(place("string", "string throws"));
            }
            default -> {
                assertThat(failure.describe()).isEqualTo("RangeError: refused");
                assertThat(places(failure)).startsWith(place("reject", "reject rejects"));
                assertThat(failure.stack().get(0).locals()).isNotNull();
            }
        }
    }

    @ParameterizedTest
    @MethodSource("nodes")
    void caughtThrowsAreSeenOnceEach(String node) throws IOException {
        List<Sighting> throwsOfProgram = new ArrayList<>();
        LanguageRun.exact(directory, command(node, "caught")).inspect(inspection -> {
            inspection.timeline().seekEnd();
            for (Optional<Sighting> next;
                    (next = inspection.nextThrow(Direction.BACKWARD, Detail.VALUES)).isPresent(); ) {
                next.filter(sighting ->
                                sighting.ownFrame().map(StackFrame::file).equals(Optional.of("" + PROGRAM)))
                        .filter(sighting -> !sighting.thrown().isRethrow())
                        .ifPresent(sighting -> throwsOfProgram.add(0, sighting));
            }
        });

        String parse = "SyntaxError " + place("caught", "caught parses");
        assertThat(throwsOfProgram)
                .map(sighting -> sighting.failure().type() + " "
                        + sighting.ownFrame().orElseThrow().describe())
                .containsExactly(
                        parse,
                        parse,
                        parse,
                        "PlanError " + place("rate", "rate throws"),
                        "TypeError " + place("price", "price throws"));
        assertThat(throwsOfProgram.get(3).failure().stack().get(0).locals())
                .containsSubsequence(
                        new Local("{ discount }", "{ discount: 0.5 }"),
                        new Local("seats", "3"),
                        new Local("notes[0]", "'first'"),
                        new Local("notes[1]", "10n"));
    }

    @ParameterizedTest
    @MethodSource("nodes")
    @EnabledIfSystemProperty(named = "forensics.languages.full", matches = "true", disabledReason = "a long test")
    void anExitAfterACaughtThrowIsNoFailure(String node) throws IOException {
        assertThat(LanguageRun.exact(directory, command(node, "exit")).report().failure())
                .isNull();
    }
}
