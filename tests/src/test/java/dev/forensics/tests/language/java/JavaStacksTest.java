package dev.forensics.tests.language.java;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.travel.Direction;
import dev.forensics.report.language.RuntimeReader.Detail;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.language.LanguageSetup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The stacks that are read from a JVM's memory, against those that it prints itself. */
class JavaStacksTest {
    private static final String MIXED = "-Xbatch -XX:Tier4InvocationThreshold=4000 -XX:CompileCommand=quiet"
            + " -XX:CompileCommand=exclude,Stacks::interpreted -XX:CompileCommand=dontinline,Stacks::print";
    private static final int MOST_STEPS = 2500;

    @TempDir
    Path directory;

    private int moments;
    private int cut;

    static Stream<Arguments> jvms() {
        return JavaPrograms.jvmsWith(
                1,
                "-XX:+UseG1GC",
                "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UseCompressedOops",
                "-Xint -Xshare:off");
    }

    @ParameterizedTest
    @MethodSource("jvms")
    void stacksAgreeWithTheJvmsOwnAtAnyInstruction(String jvm, String options) throws IOException {
        JavaPrograms.compile(directory, "Stacks");
        LanguageRun run =
                LanguageRun.exact(directory, JavaPrograms.command(jvm, directory, MIXED + " " + options + " Stacks"));
        assertThat(run.status()).as(run.stderr()).isZero();
        Set<String> calls =
                run.stdout().lines().flatMap(line -> callsIn(printed(line))).collect(Collectors.toSet());
        Random random = new Random(LanguageSetup.SEED);
        run.atWrites("stack", (inspection, text) -> {
            List<StackFrame> stack = inspection.stack(inspection.currentThread(), Detail.PLACES);
            assertThat(stack).allMatch(frame -> frame.unreadable() == null);
            assertThat(stack.get(0).language()).isEqualTo(StackFrame.NATIVE);
            assertThat(stack).anyMatch(frame -> frame.calls("JavaMain"::equals));
            List<String> frames = shown(stack);
            int print = frames.indexOf(frames.stream()
                    .filter(frame -> frame.startsWith("Stacks.print:"))
                    .findFirst()
                    .orElseThrow());
            assertThat(frames.subList(print + 1, frames.size())).isEqualTo(printed(text));

            // The write returns, and the next rounds are silent. Only calls that the JVM has printed may show.
            int tid = inspection.timeline().currentTid();
            for (int steps = random.nextInt(MOST_STEPS); steps > 0; steps--) {
                inspection.timeline().step(Direction.FORWARD, tid);
                if (random.nextInt(40) == 0) {
                    check(inspection.stack(inspection.timeline().thread(tid).orElseThrow(), Detail.PLACES), calls);
                }
            }
        });
        System.out.printf("%s %s: %d of %d stacks between calls end at a mark%n", jvm, options, cut, moments);
        assertThat(cut).isLessThan(moments / 10);
    }

    private void check(List<StackFrame> stack, Set<String> calls) {
        List<String> frames = shown(stack);
        String described = stack.stream().map(StackFrame::describe).collect(Collectors.joining("\n"));
        assertThat(callsIn(frames)
                        .filter(call -> call.matches("Stacks\\S* Stacks.*") && !call.endsWith("Stacks.print")))
                .as(described)
                .allMatch(calls::contains);
        moments++;
        if (stack.get(stack.size() - 1).unreadable() != null) {
            cut++;
        } else {
            assertThat(frames).as(described).last().asString().startsWith("Stacks.main:");
            assertThat(stack).as(described).anyMatch(frame -> frame.calls("JavaMain"::equals));
        }
    }

    private static List<String> printed(String line) {
        return Stream.of(line.strip().split("\\|"))
                .skip(1)
                .filter(JavaStacksTest::isCompared)
                .toList();
    }

    /** A stack trace hides the frames that connect lambdas and method handles. */
    private static boolean isCompared(String frame) {
        return !frame.matches(".*/0x.*|java\\.lang\\.invoke\\..*|.*DirectMethodHandleAccessor\\.invokeImpl.*");
    }

    private static List<String> shown(List<StackFrame> stack) {
        return stack.stream()
                .filter(frame -> frame.inLanguage("java") && frame.unreadable() == null)
                .map(frame -> frame.function() + ":" + Objects.requireNonNullElse(frame.line(), 0))
                .filter(JavaStacksTest::isCompared)
                .toList();
    }

    /** Each caller with its line, and then its callee. */
    private static Stream<String> callsIn(List<String> frames) {
        return IntStream.range(1, frames.size())
                .mapToObj(
                        index -> frames.get(index) + " " + frames.get(index - 1).replaceFirst(":\\d+$", ""));
    }
}
