package dev.forensics.tests.language.go;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Traps;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.language.RuntimeReader.Detail;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.language.CompiledCases;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.language.LanguageSetup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class GoStacksTest {
    private static final String COMPILERS = "dev.forensics.tests.language.go.GoCompiler#all";
    private static final Pattern DUMPED_FRAME = Pattern.compile("(?m)^(main\\..*)\\(.*\\)\n\t.*/(\\w+\\.go:\\d+)");
    private static final int STEPS = LanguageSetup.IS_FULL ? 30_000 : 2000;

    @TempDir
    Path directory;

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void everyGoroutineAgreesWithTheRuntimesDump(GoCompiler go) throws IOException {
        LanguageRun run = new CompiledCases("go/cases.go", directory)
                .exact(go.stripped(), "stacks", String.valueOf(2 * LanguageSetup.MOMENTS));
        run.atWrites("STACKS", (inspection, dump) -> {
            Map<String, List<String>> read = inspection.languages().tasks(inspection.view(), Detail.PLACES).stream()
                    .collect(Collectors.toMap(LanguageTask::name, task -> own(task.stack())));
            for (String goroutine : dump.substring("STACKS\n".length()).split("\n\n", -1)) {
                // One that can run may have moved on since the dump.
                if (!goroutine.contains("[runnable")) {
                    assertThat(read.get(goroutine.substring(0, goroutine.indexOf(" ["))))
                            .as(goroutine)
                            .isEqualTo(dumped(goroutine));
                }
            }
        });
        AtomicBoolean isFirst = new AtomicBoolean(true);
        run.atWrites("STACKS", (inspection, dump) -> {
            if (isFirst.getAndSet(false)) {
                checkEachInstruction(inspection);
            }
        });
    }

    /** Stacks grow, goroutines switch and the clock is read meanwhile. */
    private static void checkEachInstruction(Inspection inspection) {

        int marked = 0;
        for (int step = 0; step < STEPS; step++) {
            inspection.timeline().step(Direction.FORWARD, inspection.timeline().currentTid());
            List<StackFrame> stack = inspection.stack(inspection.currentThread(), Detail.PLACES);
            if (stack.stream().anyMatch(frame -> frame.unreadable() != null)) {
                marked++;
            } else {
                assertThat(stack.get(stack.size() - 1).function())
                        .as("%s", stack.stream().map(StackFrame::describe).toList())
                        .matches("runtime\\.(goexit|rt0_go|mstart|mcall|morestack|clone)");
            }
        }
        System.out.printf("%d of %d instructions have a mark%n", marked, STEPS);
        assertThat(marked).isLessThan(STEPS / 10);
    }

    private static List<String> own(List<StackFrame> stack) {
        return stack.stream()
                .filter(frame -> frame.unreadable() != null || frame.calls(name -> name.startsWith("main.")))
                .map(StackFrame::describe)
                .toList();
    }

    private static List<String> dumped(String goroutine) {
        return DUMPED_FRAME
                .matcher(goroutine)
                .results()
                .map(frame -> frame.group(1) + " (" + frame.group(2) + ")")
                .filter(frame -> !frame.startsWith("main.dump "))
                .toList();
    }

    @ParameterizedTest
    @MethodSource(COMPILERS)
    void framesOfCLieBetweenThoseOfGo(GoCompiler go) throws IOException {
        LanguageRun run = new CompiledCases("go/callback.go", directory).exact(go.withC());
        assertThat(ownFunctions(CompiledCases.failureOf(run).stack()))
                .isEqualTo("main.back inner outer main.back inner outer main.main");
        run.inspect(inspection -> {
            inspection.timeline().seekEnd();
            assertThat(inspection.nextThrow(Direction.BACKWARD, Detail.PLACES)).isPresent();
            int tid = inspection.timeline().currentTid();
            inspection
                    .timeline()
                    .run(
                            Direction.BACKWARD,
                            new Traps(inspection.view().functions("write"), List.of(), signal -> false));
            assertThat(ownFunctions(
                            inspection.stack(inspection.view().thread(tid).orElseThrow(), Detail.PLACES)))
                    .matches("inner (outer )?main.back inner (outer )?main.back inner (outer )?main.main");
        });
    }

    private static String ownFunctions(List<StackFrame> stack) {
        return stack.stream()
                .map(frame -> Objects.requireNonNullElse(frame.function(), frame.describe()))
                .filter(name -> name.matches("main\\.(back|main)|inner|outer|<.*"))
                .collect(Collectors.joining(" "));
    }
}
