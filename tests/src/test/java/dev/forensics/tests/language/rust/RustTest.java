package dev.forensics.tests.language.rust;

import static dev.forensics.tests.language.CompiledCases.failureOf;
import static dev.forensics.tests.language.CompiledCases.locals;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.Report;
import dev.forensics.report.language.Failure;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.language.CompiledCases;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.tests.probe.ProbedPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RustTest {
    private static final String COMPILERS = "dev.forensics.tests.language.rust.RustCompiler#all";
    private static final String OUT_OF_BOUNDS = "panic: index out of bounds: the len is 3 but the index is 7";
    private static final Pattern PRINTED_FRAME =
            Pattern.compile("(?m)^ +\\d+: (.*)\n +at .*/(\\w+\\.rs)(?::([1-9]\\d*))?");

    @TempDir
    static Path directory;

    @SuppressWarnings("NullAway.Init")
    private static CompiledCases cases;

    @BeforeAll
    static void findSource() {
        cases = new CompiledCases("rust/cases.rs", directory);
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void showsAnUnwoundPanicWithValuesAsDebugPrintsThem(RustCompiler rust) throws IOException {
        LanguageRun run = cases.exact(rust.debug(), "index");
        Failure failure =
                run.reportRedacting("the len is 3", "[10, 20, 30]", "id: 7").failure();
        assertThat(failure.describe()).isEqualTo(OUT_OF_BOUNDS);
        assertThat(failure.stack().get(0).describe()).isEqualTo(cases.place("cases::price", "index"));
        assertThat(locals(failure.stack().get(0)))
                .containsEntry("order", run.stdout().strip())
                .containsEntry("rates", "[10, 20, 30]");
        assertThat(ProbedPrograms.hits(run.incident(), "cases::total", "*counts", "(*counts)[1]", "(*words)[1]"))
                .extracting(hit -> List.copyOf(hit.values().values()))
                .containsExactly(List.of("[300, 2]", "2", "\"index\""));
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void showsMessageAndLocationWithoutSymbolsOrReplay(RustCompiler rust) throws IOException {
        for (LanguageRun run : List.of(
                cases.exact(rust.strippedAndAborting(), "index"),
                cases.observed(rust.strippedAndAborting(), "index"),
                cases.observed(rust.debug(), "index"))) {
            Failure failure = failureOf(run);
            assertThat(failure.describe()).isEqualTo(OUT_OF_BOUNDS);
            assertThat(failure.stack().get(0).describe()).isEqualTo(cases.place("<panic>", "index"));
        }
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void namesTheFramesOfAnAbortWithoutDebugData(RustCompiler rust) throws IOException {
        Failure failure = failureOf(cases.observed(rust.aborting(), "index"));
        assertThat(failure.describe()).isEqualTo(OUT_OF_BOUNDS);
        assertThat(failure.stack())
                .noneMatch(frame -> frame.unreadable() != null)
                .map(StackFrame::function)
                .startsWith("<panic>", "cases::price", "cases::main");
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void followsAPanicThatAnotherThreadPassesOn(RustCompiler rust) throws IOException {
        Failure failure = failureOf(cases.exact(rust.optimised(), "passed"));
        assertThat(failure.message()).endsWith("ParseIntError { kind: InvalidDigit }");
        assertThat(failure.stack().get(0).describe()).isEqualTo(cases.place("cases::parse", "unwrap"));
        assertThat(failure.stack()).noneMatch(frame -> frame.calls("cases::caught"::equals));
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void listsCaughtPanicsAndBlamesNoneForALaterExit(RustCompiler rust) throws IOException {
        LanguageRun run = cases.exact(rust.optimised(), "caught");
        assertThat(CompiledCases.ofEachThrow(run, Failure::message))
                .containsExactly(
                        "plain",
                        "called `Result::unwrap()` on an `Err` value: ParseIntError { kind: InvalidDigit }",
                        "Box<dyn Any>",
                        "number 5");
        assertThat(run.report().failure()).isNull();
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void findsADeadlockByReplayOrElseByItsGuards(RustCompiler rust) throws IOException {
        for (LanguageRun run :
                List.of(cases.exact(rust.aborting(), "deadlock"), cases.observed(rust.debug(), "deadlock"))) {
            Report report = run.report();
            assertThat(report.deadlock()).as("%s", report.threads()).hasSize(2);
            assertThat(report.threads())
                    .filteredOn(thread -> report.deadlock().contains(thread.tid()))
                    .allSatisfy(thread -> assertThat(thread.waitsFor()).startsWith("for the Mutex at "));
        }
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void stacksAgreeWithTheLibrarysBacktraces(RustCompiler rust) throws IOException {
        for (List<String> compiler : List.of(rust.debug(), rust.optimised())) {
            LanguageRun run = LanguageRun.exact(
                    Files.createTempDirectory(directory, "run"),
                    cases.command(compiler, "stacks", String.valueOf(LanguageSetup.MOMENTS)),
                    "RUST_BACKTRACE=1");
            List<List<String>> printed = Stream.of(run.stderr().split("stack backtrace:", -1))
                    .skip(1)
                    .map(trace -> own(PRINTED_FRAME
                            .matcher(trace)
                            .results()
                            .map(frame -> frame.group(1) + " (" + frame.group(2)
                                    + (frame.group(3) == null ? "" : ":" + frame.group(3)) + ")")))
                    .toList();
            assertThat(printed).hasSize(LanguageSetup.MOMENTS).noneMatch(List::isEmpty);
            assertThat(CompiledCases.ofEachThrow(
                            run, failure -> own(failure.stack().stream().map(StackFrame::describe))))
                    .zipSatisfy(printed, (read, expected) -> assertThat(read).isEqualTo(expected));
        }
    }

    /** From the leaf to {@code main}, with the library's frames between them. */
    private static List<String> own(Stream<String> frames) {
        return frames.dropWhile(frame -> !frame.startsWith("cases::"))
                .takeWhile(frame -> !frame.startsWith("cases::main ("))
                .filter(frame -> frame.contains(".rs:"))
                .toList();
    }
}
