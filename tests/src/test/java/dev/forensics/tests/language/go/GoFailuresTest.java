package dev.forensics.tests.language.go;

import static dev.forensics.tests.language.CompiledCases.failureOf;
import static dev.forensics.tests.language.CompiledCases.locals;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forensics.report.Report;
import dev.forensics.report.language.Failure;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.language.CompiledCases;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.support.Recorded;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class GoFailuresTest {
    private static final String COMPILERS = "dev.forensics.tests.language.go.GoCompiler#all";

    @TempDir
    static Path directory;

    @SuppressWarnings("NullAway.Init")
    private static CompiledCases cases;

    @BeforeAll
    static void findSource() {
        cases = new CompiledCases("go/cases.go", directory);
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void showsAPanicWithItsInlinedCallAndValues(GoCompiler go) throws IOException {
        Failure failure = cases.exact(go.plain(), "index")
                .reportRedacting("out of range", "first try", "ID: 7")
                .failure();
        assertThat(failure.describe())
                .isEqualTo("runtime.boundsError: runtime error: index out of range [7] with length 3");
        assertThat(failure.stack())
                .map(StackFrame::describe)
                .startsWith(cases.place("main.rate", "index"), cases.place("main.price", "price"));
        assertThat(locals(failure.stack().get(1)))
                .containsEntry("label", "\"first try\"")
                .containsEntry(
                        "o",
                        "&main.order{ID: 7, Plan: \"gold\", Tags: []string{\"a\", \"b\"}, "
                                + "Stock: map[string]int{\"pen\": 4}, Note: 2.5, next: nil}");
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void knowsTheRegistersOfAFault(GoCompiler go) throws IOException {
        Failure failure = failureOf(cases.exact(go.plain(), "nil"));
        assertThat(failure.message()).endsWith("nil pointer dereference");
        assertThat(failure.stack().get(0).describe()).isEqualTo(cases.place("main.nextID", "nil"));
        assertThat(locals(failure.stack().get(0))).containsEntry("extra", "5");
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void findsTheFirstThrowOfAWrappedErrorInAStrippedBinary(GoCompiler go) throws IOException {
        String atoi = "strconv.Atoi: parsing \"seven\": invalid syntax";
        for (LanguageRun run : List.of(cases.exact(go.stripped(), "again"), cases.observed(go.stripped(), "again"))) {
            Failure failure = run.reportRedacting("3 left", "invalid syntax").failure();
            assertThat(failure.describe()).isEqualTo("*main.quotaError: 3 left: plan: " + atoi);
            assertThat(failure.causes())
                    .map(Failure::describe)
                    .containsExactly(
                            "*fmt.wrapError: plan: " + atoi,
                            "*strconv.NumError: " + atoi,
                            "*errors.errorString: invalid syntax");
            assertThat(failure.stack().get(0).describe()).isEqualTo(cases.place("main.wrapped", "wrapped"));
        }
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void anEarlierPanicIsACause(GoCompiler go) throws IOException {
        Failure failure = failureOf(cases.observed(go.stripped(), "second"));
        assertThat(failure.describe()).isEqualTo("panic: in cleanup");
        assertThat(failure.causes()).singleElement().satisfies(cause -> {
            assertThat(cause.describe()).isEqualTo("*errors.errorString: first");
            assertThat(cause.stack().get(0).describe()).isEqualTo(cases.place("main.second", "first"));
        });
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void showsAFatalError(GoCompiler go) throws IOException {
        Failure failure = failureOf(cases.observed(go.stripped(), "unlock"));
        assertThat(failure.describe()).isEqualTo("fatal error: sync: unlock of unlocked mutex");
        assertThat(failure.stack()).map(StackFrame::describe).contains(cases.place("main.main", "unlock"));
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void recoveredPanicsHaveTheRuntimesOwnMessages(GoCompiler go) throws IOException {
        LanguageRun run = cases.exact(go.stripped(), "recovered");
        assertThat(CompiledCases.ofEachThrow(run, Failure::message))
                .hasSize(11)
                .isEqualTo(run.stdout().lines().toList());
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void saysWhoWaitsForWhom(GoCompiler go) throws IOException {
        Report report = cases.exact(go.stripped(), "deadlock").report();
        assertThat(report.summary()).contains("fatal error: all goroutines are asleep", "in main.deadlock");
        Map<String, List<LanguageTask>> tasks = report.tasks().stream()
                .collect(Collectors.groupingBy(task -> task.stack().stream()
                        .map(frame -> Objects.requireNonNull(frame.function()))
                        .filter(name -> name.startsWith("main."))
                        .findFirst()
                        .orElse("")));
        List<LanguageTask> transfers = Objects.requireNonNull(tasks.get("main.transfer"));
        LanguageTask reader = Objects.requireNonNull(tasks.get("main.reader")).get(0);
        for (int i = 0; i < 2; i++) {
            assertThat(transfers.get(i).waitsFor())
                    .matches("for the mutex at \\w+, held by "
                            + transfers.get(1 - i).name() + ", in a deadlock");
        }
        assertThat(reader.waitsFor()).matches("to read-lock the RWMutex at \\w+, held by goroutine 1, in a deadlock");
        assertThat(report.tasks().get(0).waitsFor())
                .matches("for the WaitGroup at \\w+, which counts " + reader.name() + ", in a deadlock");
        assertThat(Objects.requireNonNull(tasks.get("main.latecomer")).get(0).waitsFor())
                .matches("for the mutex at \\w+, held by goroutine \\d+, which has ended");
        assertThat(Objects.requireNonNull(tasks.get("main.collector")).get(0).waitsFor())
                .matches("to receive from the channel at \\w+, which is in use by " + reader.name());
        LanguageTask reentering =
                Objects.requireNonNull(tasks.get("main.reenter")).get(0);
        assertThat(reentering.waitsFor()).endsWith("held by " + reentering.name() + ", in a deadlock");
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void aSnapshotNamesTheDeadlockAndNoMereWait(GoCompiler go, @TempDir Path own) throws IOException {
        try (Recorded recorded = new Recorded(own, Recorded.whole(), cases.command(go.stripped(), "hang"))) {
            await().atMost(Duration.ofMinutes(1)).until(() -> recorded.stdout().contains("stuck"));
            recorded.recording().recorder().checkpoint();
            recorded.recording().recorder().seal(recorded.incident(), Manifest.Trigger.SNAPSHOT);
        }
        Report report = new LanguageRun(own.resolve("run.incident"), 0, "", "").report();

        List<LanguageTask> transfers = tasksIn(report, "main.transfer");
        assertThat(report.summary())
                .endsWith("Deadlock among " + transfers.get(0).name() + " and "
                        + transfers.get(1).name() + ".");
        assertThat(report.trailEnd()).startsWith("Each task in the deadlock");
        assertThat(tasksIn(report, "main.relocker").get(0).waitsFor())
                .endsWith("held by "
                        + tasksIn(report, "main.relocker.func1").get(0).name());
    }

    private static List<LanguageTask> tasksIn(Report report, String function) {
        return report.tasks().stream()
                .filter(task -> StackFrame.anyCalls(task.stack(), function::equals))
                .toList();
    }

    @Test
    void refusesAnUnknownVersionByName() throws IOException {
        String binary = Files.readString(cases.build(GoCompiler.all().get(0).stripped()), StandardCharsets.ISO_8859_1);
        Path future = directory.resolve("future");
        Files.writeString(
                future,
                binary.replaceFirst("(?s)(\u00ff Go buildinf:.{19}go1\\.)\\d\\d", "$199"),
                StandardCharsets.ISO_8859_1);
        assertThat(future.toFile().setExecutable(true)).isTrue();
        Report report = LanguageRun.observed(
                        Files.createTempDirectory(directory, "run"), List.of(future.toString(), "index"))
                .report();
        assertThat(report.warnings()).anyMatch(warning -> warning.startsWith("Go 1.99"));
        assertThat(report.tasks()).isEmpty();
    }
}
