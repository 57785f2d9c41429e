package dev.forensics.tests.language.python;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.Report;
import dev.forensics.report.language.Failure;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What a report says of each way in which an exception ends a Python program. */
class PythonFailureTest {
    @TempDir
    Path directory;

    private LanguageRun run(String python, String way) throws IOException {
        return LanguageRun.exact(directory, Pythons.command(python, "failures.py", way));
    }

    private static String lookup() throws IOException {
        return Pythons.place("price", "failures.py", "the lookup");
    }

    private static Map<String, String> localsOf(Failure failure) {
        return failure.stack().get(0).locals().stream()
                .collect(Collectors.toMap(StackFrame.Local::name, StackFrame.Local::value));
    }

    private static void assertLookupFailed(Report report, int user) throws IOException {
        assertThat(report.failure()).as(report.toString()).isNotNull();
        assertThat(report.failure().describe()).isEqualTo("KeyError: 'plan'");
        assertThat(report.culprit().location()).isEqualTo(lookup());
        assertThat(localsOf(report.failure())).containsExactly(Map.entry("user", "{'id': " + user + "}"));
    }

    @ParameterizedTest
    @MethodSource(Pythons.ALL)
    void theValuesAreThoseOfTheThrowAndNotOfTheExit(String python) throws IOException {
        Report report = run(python, "uncaught").report();
        assertLookupFailed(report, 7);
        assertThat(report.summary()).endsWith("exited with code 1: KeyError: 'plan', in " + lookup() + ".");
        assertThat(report.failureNote()).isNull();
        assertThat(report.threads().get(0).stack())
                .extracting(StackFrame::function)
                .containsSubsequence("price", "uncaught", "<module>");
    }

    @ParameterizedTest
    @MethodSource(Pythons.ALL)
    void valuesReadAsPythonWritesThem(String python) throws IOException {
        LanguageRun run = run(python, "values");
        Failure failure = run.report().failure();
        assertThat(failure.describe()).isEqualTo("ValueError: in a cell");
        assertThat(localsOf(failure))
                .containsEntry(
                        "plain",
                        new String(run.stdout().getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8).strip())
                .containsEntry("cart", "<Cart owner='ada', items=[1, 2]>")
                .containsEntry("point", "<Point x=-3>")
                .containsEntry("loop", "[[[[...]]]]")
                .containsEntry("shared", "'in a cell'");
        assertThat(localsOf(failure).get("huge"))
                .startsWith("[0, 1, 2, ")
                .endsWith("...")
                .hasSize(ProgramText.LONGEST_VALUE);
    }

    @ParameterizedTest
    @MethodSource(Pythons.ALL)
    void causesAndContextsFollowInOrder(String python) throws IOException {
        assertChain(run(python, "chained").report());
    }

    private static void assertChain(Report report) throws IOException {
        assertThat(report.failure().describe()).isEqualTo("PriceError: no price");
        assertThat(report.culprit().location()).isEqualTo(Pythons.place("chained", "failures.py", "the wrapper"));
        assertThat(report.failure().causes())
                .extracting(Failure::describe)
                .containsExactly(
                        "KeyError: 'plan'",
                        "FileNotFoundError: [Errno 2] No such file or directory: '/nonexistent/prices'");
        assertThat(report.failure().causes().get(0).stack().get(0).describe()).isEqualTo(lookup());
    }

    static Stream<Arguments> exits() {
        return Pythons.all().stream()
                .flatMap(python -> Stream.of(
                        Arguments.of(python, "exits", 8),
                        Arguments.of(python, "handled", 9),
                        Arguments.of(python, "hook", 10)));
    }

    @ParameterizedTest
    @MethodSource("exits")
    void anExitFromAHandlerIsExplainedByWhatItCaught(String python, String way, int user) throws IOException {
        Report report = run(python, way).report();
        assertLookupFailed(report, user);
        assertThat(report.failureNote()).isNull();
    }

    @ParameterizedTest
    @MethodSource(Pythons.ALL)
    void aTaskServesItsOwnConnectionAndNotItsThreadsLastInput(String python) throws IOException {
        Report report = run(python, "tasks").report();
        assertThat(report.request().summary()).isEqualTo("GET /bad");
        assertThat(report.tasks())
                .extracting(
                        task -> task.stack().stream().map(StackFrame::function).toList())
                .containsExactlyInAnyOrder(List.of("sleep", "main"), List.of("wait", "serve", "guarded"));
        assertThat(report.tasks().get(0).name()).isEqualTo("task Task-1");
    }

    @ParameterizedTest
    @MethodSource(Pythons.ALL)
    void anObservedFailureIsReadFromMemory(String python) throws IOException {
        Report report = LanguageRun.observed(directory, Pythons.command(python, "failures.py", "handled"))
                .report();
        assertLookupFailed(report, 9);
        assertThat(report.failureNote()).contains("after the throw");
    }

    @ParameterizedTest
    @MethodSource(Pythons.ALL)
    void anObservedFailureThatWasFreedIsInferredFromItsTraceback(String python) throws IOException {
        Report report = LanguageRun.observed(directory, Pythons.command(python, "failures.py", "chained"))
                .report();
        assertChain(report);
        assertThat(report.culprit().inferred()).isTrue();
    }

    @ParameterizedTest
    @MethodSource(Pythons.ALL)
    void aDeadlockOfLocksIsFound(String python) throws IOException {
        Report report = LanguageRun.exact(directory, Pythons.command(python, "deadlock.py", ""))
                .report();
        Map<String, Report.ThreadState> threads = new HashMap<>();
        report.threads().forEach(thread -> thread.stack().forEach(frame -> threads.put(frame.function(), thread)));
        int payer = threads.get("pay").tid();
        int auditor = threads.get("audit").tid();
        assertThat(threads.get("pay").waitsFor()).endsWith("<ledger>, held by thread " + auditor);
        assertThat(threads.get("audit").waitsFor()).endsWith("<accounts>, held by thread " + payer);
        assertThat(threads.get("<module>").waitsFor()).isEqualTo("for thread " + payer + " to end");
        assertThat(report.deadlock()).containsExactlyInAnyOrder(payer, auditor);
    }

    @ParameterizedTest
    @MethodSource(Pythons.ALL)
    void aFaultInAnExtensionHasMergedStacksAndIsNotBlamedOnAHandledException(String python) throws IOException {
        Report report = run(python, "extension").report();
        assertThat(report.signal()).isEqualTo("SIGSEGV");
        assertThat(report.failure()).isNull();
        Report.ThreadState crashed = report.threads().get(0);
        assertThat(crashed.stack())
                .extracting(frame -> frame.moduleName().orElse(frame.function()).replaceFirst("\\..*", ""))
                .containsSubsequence(
                        "libc",
                        "libffi",
                        "_ctypes",
                        "compare",
                        "_ctypes",
                        "libffi",
                        "libc",
                        "libffi",
                        "_ctypes",
                        "extension");
        assertThat(report.threads().get(1).waitsFor()).isEqualTo("for the GIL, held by thread " + crashed.tid());
    }

    @Test
    void anUnknownVersionIsRefusedByName() throws IOException {
        Path source = Files.writeString(directory.resolve("python.c"), """
                const unsigned long Py_Version = 0x036302f0;
                const char *Py_GetVersion(void) { return "3.99.2"; }
                int main(void) { return 1; }
                """);
        assertThat(Native.run(directory, "gcc", "-o", "python3", source.toString())
                        .status())
                .isZero();
        Report report =
                LanguageRun.exact(directory, List.of(directory + "/python3")).report();
        assertThat(report.warnings()).singleElement().asString().startsWith("CPython 3.99.2 cannot be read");
        assertThat(report.threads().get(0).stack()).isNotEmpty().allMatch(frame -> frame.inLanguage("native"));
    }
}
