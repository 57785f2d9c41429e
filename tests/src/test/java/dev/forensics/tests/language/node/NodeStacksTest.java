package dev.forensics.tests.language.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.report.language.RuntimeReader.Detail;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.language.LanguageSetup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class NodeStacksTest {
    private static final Path PROGRAM = Nodes.SOURCES.resolve("stacks.js");
    private static final Pattern PRINTED =
            Pattern.compile("    at (?:(?:new )?(\\S+).* \\()?(.+?)(?::(\\d+):\\d+)?\\)?");
    private static final Pattern CALLS = Pattern.compile(".*// calls (\\w+)");
    private static final Pattern DEFINES = Pattern.compile("(?:function|const| ) (\\w+)(?:\\(.*\\)| = \\w+ =>) \\{");

    /** Each round begins with it, and V8's code calls it without an exit frame. */
    private static final String TANGENT = "_ZN2v84base7ieee7543tanEd";

    private static final int STEPS = 250;

    private final List<String> source = Files.readAllLines(PROGRAM);
    private final Map<String, Integer> counts = new TreeMap<>();

    NodeStacksTest() throws IOException {}

    static Stream<Arguments> runs() {
        return Nodes.all().stream()
                .flatMap(node -> (LanguageSetup.IS_FULL ? Stream.of("main", "worker") : Stream.of("worker"))
                        .map(thread -> Arguments.of(node, thread)));
    }

    @ParameterizedTest
    @MethodSource("runs")
    void stacksAgreeWithErrorStackAndAreNeverWrongInBetween(String node, String thread, @TempDir Path directory)
            throws IOException {
        LanguageRun run = LanguageRun.exact(
                directory, List.of(node, Nodes.COMPILATION, PROGRAM.toString(), "" + LanguageSetup.SEED, thread));
        assertThat(run.status()).as(run.stderr()).isZero();
        Random random = new Random(LanguageSetup.SEED);

        run.atWrites("STACK ", (inspection, printed) -> {
            compare(inspection.stack(inspection.currentThread(), Detail.PLACES), printed);
            if (count("moments") % 4 == 0) {
                stepAndCheck(inspection, random.nextInt(2 * STEPS));
            }
            assertThat(inspection.languages().warnings()).isEmpty();
        });

        System.out.println(node + " " + thread + ": " + counts);
        assertThat(counts.get("in the program")).isGreaterThan(STEPS);
        assertThat(counts.getOrDefault("marked", 0)).isLessThan(counts.get("instructions") / 2);
    }

    private int count(String what) {
        return counts.merge(what, 1, Integer::sum);
    }

    private static boolean isOwn(StackFrame frame) {
        return PROGRAM.toString().equals(frame.file());
    }

    private static void compare(List<StackFrame> stack, String printed) {
        assertThat(stack).allMatch(frame -> frame.unreadable() == null);
        assertThat(stack.get(0).language()).isEqualTo(StackFrame.NATIVE);
        assertThat(stack.get(stack.size() - 1).language()).isEqualTo(StackFrame.NATIVE);
        List<StackFrame> frames = stack.stream()
                .filter(frame -> frame.inLanguage("javascript"))
                .dropWhile(frame -> !isOwn(frame))
                .toList();
        List<String> lines = printed.lines().skip(1).toList();
        assertThat(frames).as(printed).hasSameSizeAs(lines);
        for (int index = 0; index < lines.size(); index++) {
            Matcher line = PRINTED.matcher(lines.get(index));
            StackFrame frame = frames.get(index);
            assertThat(line.matches()).as(printed).isTrue();
            assertThat(Objects.requireNonNullElse(frame.file(), "<anonymous>") + ":" + frame.line())
                    .as("%s of %s", frame.describe(), printed)
                    .isEqualTo(line.group(2) + ":" + line.group(3));
            if (isOwn(frame) || frame.file() == null) {
                assertThat(Objects.requireNonNullElse(line.group(1), "<anonymous>"))
                        .endsWith(frame.function());
            }
        }
    }

    /** Checks each instruction of a stretch, which begins some way into the next round. */
    private void stepAndCheck(Inspection inspection, int skipped) {
        long tangent = inspection.view().modules().stream()
                .flatMap(module -> module.address(TANGENT).stream())
                .filter(address -> inspection.view().moduleAt(address).isPresent())
                .findFirst()
                .orElseThrow();
        Timeline timeline = inspection.timeline();
        if (!(timeline.run(Direction.FORWARD, new Traps(Set.of(tangent), List.of(), signal -> false))
                instanceof TravelStop.Breakpoint)) {
            return;
        }
        int tid = timeline.currentTid();
        for (int step = -skipped; step < STEPS; step++) {
            if (step >= 0 || step == -skipped) {
                check(inspection.stack(timeline.thread(tid).orElseThrow(), Detail.VALUES));
            }
            timeline.step(Direction.FORWARD, tid);
        }
    }

    /** A line lies in its function and calls the frame above, and the depths count up without a gap. */
    private void check(List<StackFrame> stack) {
        count("instructions");
        String all = stack.stream().map(StackFrame::describe).toList().toString();
        List<StackFrame> own = stack.stream().filter(NodeStacksTest::isOwn).toList();
        if (stack.get(stack.size() - 1).unreadable() != null) {
            count("marked");
            count("cut short");
            return;
        }
        assertThat(own).as(all).isNotEmpty();
        if (own.stream().anyMatch(frame -> frame.line() == null)) {
            count("marked");
        }
        if (stack.stream().limit(2).anyMatch(NodeStacksTest::isOwn)) {
            count("in the program");
        }
        for (int index = 0; index < own.size(); index++) {
            StackFrame frame = own.get(index);
            Integer line = frame.line();
            if (line == null) {
                assertThat(index).as(all).isLessThan(2);
                continue;
            } else if (index + 1 < own.size()) {
                assertThat(functionAround(line)).as(all).isEqualTo(frame.function());
            }
            if (index > 0) {
                Matcher call = CALLS.matcher(source.get(line - 1));
                assertThat(call.matches() ? call.group(1) : "nothing")
                        .as(all)
                        .isEqualTo(own.get(index - 1).function());
                checkDepths(own.get(index - 1), frame, all);
            }
        }
    }

    private void checkDepths(StackFrame callee, StackFrame caller, String all) {
        List<Integer> depths = Stream.of(callee, caller)
                .flatMap(frame -> Stream.ofNullable(frame.locals()).flatMap(List::stream))
                .filter(local -> local.name().equals("depth") && !local.value().equals("<optimised out>"))
                .map(local -> Integer.valueOf(local.value()))
                .toList();
        if (depths.size() == 2) {
            count("depths");
            assertThat(depths.get(0)).as(all).isEqualTo(depths.get(1) - 1);
        }
    }

    private String functionAround(int line) {
        for (int above = line - 1; above >= 0; above--) {
            Matcher definition = DEFINES.matcher(source.get(above));
            if (definition.matches() && !List.of("if", "for").contains(definition.group(1))) {
                return definition.group(1);
            }
        }
        return "";
    }
}
