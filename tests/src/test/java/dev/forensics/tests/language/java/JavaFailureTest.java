package dev.forensics.tests.language.java;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.report.Report;
import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader.Detail;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.support.Native;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The exception that ends a JVM, and those that do not. */
class JavaFailureTest {
    private static final String MESSAGE = "no price for seven€";

    @TempDir
    Path directory;

    static Stream<Arguments> heaps() {
        return JavaPrograms.jvmsWith(
                1,
                "-XX:+UseG1GC",
                "-XX:+UseSerialGC -XX:-UseCompressedOops",
                "-XX:+UseParallelGC -Xshare:off -XX:-UseCompressedClassPointers");
    }

    static Stream<Arguments> onlyInFullForm() {
        return JavaPrograms.jvmsWith(0, "-XX:+UseG1GC", "-XX:+UseSerialGC");
    }

    static Stream<Arguments> compilers() {
        return JavaPrograms.jvmsWith(1, "-XX:-TieredCompilation", "-XX:TieredStopAtLevel=1", "-Xint");
    }

    private static Failure fatalOf(LanguageRun run, String... values) throws IOException {
        Report report = run.reportRedacting(
                Stream.concat(Stream.of("no price for", "For input string", "seven€"), Stream.of(values))
                        .toArray(String[]::new));
        Failure failure = Objects.requireNonNull(report.failure());
        assertThat(report.culprit().inferred()).isFalse();
        assertThat(failure.describe()).isEqualTo("java.lang.IllegalStateException: " + MESSAGE);
        assertThat(LanguageRun.places(failure.stack(), "java"))
                .startsWith(
                        JavaPrograms.place("Orders.price", "price throws"),
                        JavaPrograms.place("Orders.order", "order asks"));
        assertThat(failure.causes()).singleElement().satisfies(cause -> {
            assertThat(cause.describe()).isEqualTo("java.lang.NumberFormatException: For input string: \"seven€\"");
            assertThat(LanguageRun.places(cause.stack(), "java"))
                    .contains(JavaPrograms.place("Orders.price", "price parses"));
        });
        return failure;
    }

    private static List<String> localsOf(StackFrame frame) {
        return Objects.requireNonNull(frame.locals()).stream()
                .map(local -> local.name() + " = " + local.value())
                .toList();
    }

    @ParameterizedTest
    @MethodSource("heaps")
    void whatLeavesMainIsShownAtItsThrowWithNamedVariables(String jvm, String options) throws IOException {
        JavaPrograms.compile(directory, "Orders", "-g");
        Failure failure = fatalOf(
                LanguageRun.exact(directory, JavaPrograms.command(jvm, directory, options + " Orders main")),
                "1099511627776",
                "plan=GOLD");
        assertThat(localsOf(failure.stack().get(0)))
                .containsExactly(
                        "order = Orders$Order{id=7, item=\"tea\", plan=GOLD}",
                        "count = \"seven€\"",
                        "limit = 1099511627776",
                        "stock = {\"tea\"=4}",
                        "discount = 0.25",
                        "seen = [true, 'x']",
                        "sizes = [1, 2, 3]",
                        "problem = java.lang.NumberFormatException: For input string: \"seven€\"");
    }

    @ParameterizedTest
    @MethodSource("heaps")
    void aHandlerThatExitsLeadsToTheThrowAlsoInAClassWithoutNames(String jvm, String options) throws IOException {
        JavaPrograms.compile(directory, "Orders");
        Failure failure = fatalOf(
                LanguageRun.exact(directory, JavaPrograms.command(jvm, directory, options + " Orders exit alike")));
        assertThat(localsOf(failure.stack().get(0)))
                .contains("arg1 = \"seven€\"", "arg2 = 1099511627776", "local5 = 0.25", "local8 = [1, 2, 3]");
    }

    /** An earlier exception of main was printed too, but caught. */
    @ParameterizedTest
    @MethodSource("heaps")
    void whatLeftMainIsFoundInTheHeapOfAnObservedEnd(String jvm, String options) throws IOException {
        JavaPrograms.compile(directory, "Orders");
        Failure failure = fatalOf(
                LanguageRun.observed(directory, JavaPrograms.command(jvm, directory, options + " Orders main")));
        // A printed trace abridges the frames that a cause shares.
        assertThat(LanguageRun.places(failure.causes().get(0).stack(), "java"))
                .endsWith(JavaPrograms.place("Orders.main", "main orders"));
    }

    @ParameterizedTest(allowZeroInvocations = true)
    @MethodSource("onlyInFullForm")
    void aCompiledHandlerHasForgottenWhatItCaught(String jvm, String options) throws IOException {
        JavaPrograms.compile(directory, "Orders");
        String compiled =
                " -Xcomp -XX:TieredStopAtLevel=1 -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Orders::*";
        LanguageRun run = LanguageRun.observed(
                directory, JavaPrograms.command(jvm, directory, options + compiled + " Orders exit"));
        assertThat(LanguageRun.places(fatalOf(run).causes().get(0).stack(), "java"))
                .last()
                .asString()
                .startsWith("java.lang.Thread.run ");
    }

    /** The rounds go on after the methods have been compiled and inlined. */
    @ParameterizedTest
    @MethodSource("compilers")
    void eachCaughtThrowIsSeenOnce(String jvm, String options) throws IOException {
        int rounds = 150;
        JavaPrograms.compile(directory, "Orders", "-g");
        String early = " -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=CompileThresholdScaling,Orders::*,0.03"
                + " -XX:CompileCommand=dontinline,Orders::guarded";
        LanguageRun run = LanguageRun.exact(
                directory, JavaPrograms.command(jvm, directory, options + early + " Orders survive " + rounds));
        List<Failure> thrown = new ArrayList<>();
        run.inspect(inspection -> {
            // Without CPUID faulting, the JVM's start does not replay.
            Timeline timeline = inspection.timeline();
            for (Manifest.CheckpointInfo checkpoint : timeline.checkpoints()) {
                timeline.seekCheckpoint(checkpoint);
                if (timeline.threads().stream()
                        .anyMatch(thread ->
                                StackFrame.anyCalls(inspection.stack(thread, Detail.PLACES), "Orders.main"::equals))) {
                    break;
                }
            }
            for (Optional<ProcessLanguages.Sighting> next;
                    (next = inspection.nextThrow(Direction.FORWARD, Detail.VALUES)).isPresent(); ) {
                next.filter(sighting -> !sighting.thrown().isRethrow())
                        .ifPresent(sighting -> thrown.add(sighting.failure()));
            }
        });
        Map<String, List<Failure>> byType = thrown.stream().collect(Collectors.groupingBy(Failure::type));
        assertThat(byType.get("java.lang.IllegalArgumentException"))
                .extracting(Failure::message)
                .isEqualTo(IntStream.range(0, rounds)
                        .mapToObj(round -> "round" + round)
                        .toList());
        String thrower = JavaPrograms.place("Orders.fail", "fail throws");
        assertThat(byType.get("java.lang.IllegalArgumentException"))
                .allMatch(failure -> failure.stack().get(0).describe().equals(thrower));
        for (int round = 0; round < rounds; round++) {
            List<StackFrame> stack =
                    byType.get("java.lang.IllegalArgumentException").get(round).stack();
            assertThat(localsOf(stack.get(stack.size() - 2))).contains("rounds = " + rounds, "round = " + round);
        }
        for (String type :
                List.of("java.lang.UnsupportedOperationException", "java.lang.ArithmeticException", "Orders$Stop")) {
            assertThat(byType.get(type)).as(type).hasSize(rounds);
        }
    }

    @ParameterizedTest(allowZeroInvocations = true)
    @MethodSource("onlyInFullForm")
    void aFaultInTheJvmShowsTheJavaFramesBelowItsSignal(String jvm, String options) throws IOException {
        JavaPrograms.compile(directory, "Orders");
        String quiet = " -XX:+SuppressFatalErrorMessage -XX:-CreateCoredumpOnCrash";
        Report report = LanguageRun.observed(
                        directory, JavaPrograms.command(jvm, directory, options + quiet + " Orders fault"))
                .report();
        String faulting = JavaPrograms.place("Orders.fault", "fault writes");
        assertThat(report.threads())
                .anySatisfy(thread ->
                        assertThat(LanguageRun.places(thread.stack(), "java")).contains(faulting));
    }

    @Test
    void anotherVersionIsRefusedByName() throws IOException {
        Files.writeString(directory.resolve("jvm.c"), """
                const void *gHotSpotVMStructs;
                const char *version(void) { return "OpenJDK 64-Bit Server VM (11.0.2+9) for linux-amd64 JRE (11.0.2+9)"; }
                """);
        Files.writeString(directory.resolve("java.c"), "char *version(void); int main(void) { return !!version(); }");
        Native.Result built = Native.run(
                directory, "sh", "-c", "gcc -shared -fPIC -o libjvm.so jvm.c && gcc -o java java.c \"$PWD/libjvm.so\"");
        assertThat(built.status()).as(built.output()).isZero();
        assertThat(LanguageRun.exact(directory, List.of(directory + "/java"))
                        .report()
                        .warnings())
                .anyMatch(warning -> warning.startsWith("HotSpot 11.0.2+9 cannot be read"));
    }
}
