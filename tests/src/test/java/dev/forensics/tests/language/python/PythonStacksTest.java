package dev.forensics.tests.language.python;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Diversion;
import dev.forensics.debug.travel.ProgramState;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.process.ProcessViews;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Stacks agree with Python's own: with the traceback module where the program asks it, and with faulthandler anywhere. */
class PythonStacksTest {
    private static final String MARK = "STACK ";
    private static final Pattern DUMPED_FRAME = Pattern.compile("  File \"(?:.*/)?(.*)\", line (\\S+) in (.*)");

    @ParameterizedTest
    @MethodSource(Pythons.ALL)
    void atRandomMoments(String python, @TempDir Path directory) throws IOException {
        LanguageRun run = LanguageRun.exact(
                directory, Pythons.command(python, "busy.py", String.valueOf(LanguageSetup.MOMENTS / 10)));
        assertThat(run.status()).as(run.stderr()).isZero();
        Random random = new Random(LanguageSetup.SEED);
        List<Boolean> wereRead = new ArrayList<>();
        run.atWrites(MARK, (inspection, own) -> {
            List<StackFrame> stack = inspection.stack(inspection.currentThread(), RuntimeReader.Detail.PLACES);
            List<String> places = LanguageRun.places(stack, "python");
            assertThat(MARK + String.join("|", places.subList(1, places.size())))
                    .isEqualTo(own.strip());
            assertThat(stack.get(0).moduleName()).contains("libc.so.6");
            assertThat(stack.get(stack.size() - 1).language()).isEqualTo("native");
            wander(inspection, random);
            compareWithDump(inspection, wereRead);
        });
        System.out.printf(
                "%s: %d of %d stacks were read whole%n",
                python, Collections.frequency(wereRead, true), wereRead.size());
        assertThat(Collections.frequency(wereRead, true))
                .isGreaterThan(wereRead.size() * 8 / 10)
                .isGreaterThanOrEqualTo(LanguageSetup.MOMENTS);
    }

    /** One word in so many reads as another of the process's words, as zero, or as noise. */
    @Test
    void damagedMemoryGivesFewerAnswersAndNoError(@TempDir Path directory) throws IOException {
        Path incident = LanguageRun.exact(directory, Pythons.command(Pythons.SYSTEM, "failures.py", "tasks"))
                .incident();
        try (IncidentFile file = IncidentFile.open(incident);
                Timeline timeline = Timeline.open(file, 0)) {
            ProcessViews views =
                    new ProcessViews(Symbolizer.withoutGdb(file, Files.createDirectory(directory.resolve("files"))));
            Inspection inspection = Inspection.of(timeline, views);
            timeline.seekEnd();
            ThreadImage thread = inspection.currentThread();
            ProcessView intact = inspection.view();
            RuntimeReader reader = inspection.languages().readers(intact).get(0);
            Set<Object> answers = new HashSet<>();
            for (int seed = 0; seed < 10 * LanguageSetup.MOMENTS; seed++) {
                ProcessView view = views.of(new Damaged(intact, seed, 20 + seed % 200));
                answers.add(List.of(
                        reader.stack(view, thread, RuntimeReader.Detail.VALUES),
                        reader.fatal(view, thread),
                        reader.tasks(view, RuntimeReader.Detail.VALUES),
                        reader.waits(view)));
            }
            assertThat(answers).hasSizeGreaterThan(LanguageSetup.MOMENTS);
        }
    }

    private record Damaged(ProgramState intact, int seed, int rarity) implements ProgramState {
        @Override
        public List<ThreadImage> threads() {
            return intact.threads();
        }

        @Override
        public List<Mapping> mappings() {
            return intact.mappings();
        }

        @Override
        public byte[] read(long address, int length) {
            byte[] bytes = intact.read(address, length);
            LongBuffer words =
                    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
            SplittableRandom random = new SplittableRandom(address + seed);
            for (int at = random.nextInt(rarity); at < words.limit(); at += 1 + random.nextInt(2 * rarity)) {
                long[] values = {words.get(random.nextInt(words.limit())), 0, random.nextLong()};
                words.put(at, values[random.nextInt(values.length)]);
            }
            return bytes;
        }
    }

    private static long addressOf(Inspection inspection, String function) {
        return inspection
                .languages()
                .readers(inspection.view())
                .get(0)
                .module()
                .address(function)
                .orElseThrow();
    }

    /** Often to where the loop is being entered, which is the hardest place. */
    private static void wander(Inspection inspection, Random random) {
        Timeline timeline = inspection.timeline();
        Traps loop = new Traps(Set.of(addressOf(inspection, "_PyEval_EvalFrameDefault")), List.of(), signal -> false);
        for (int calls = 1 + random.nextInt(6); calls > 0; calls--) {
            timeline.run(Direction.FORWARD, loop);
        }
        for (int steps = random.nextInt(random.nextBoolean() ? 60 : 600); steps > 0; steps--) {
            timeline.step(Direction.FORWARD, timeline.currentTid());
        }
    }

    private static void compareWithDump(Inspection inspection, List<Boolean> wereRead) {
        Map<Long, List<String>> stacks = new HashMap<>();
        for (ThreadImage thread : inspection.view().threads()) {
            stacks.put(
                    thread.registers().threadPointer(),
                    LanguageRun.places(inspection.stack(thread, RuntimeReader.Detail.PLACES), "python"));
        }
        if (stacks.values().stream().flatMap(List::stream).anyMatch(place -> place.startsWith("<unreadable"))) {
            wereRead.add(false);
            return;
        }
        Map<Long, List<String>> dumped = dump(inspection);
        stacks.forEach((id, stack) -> {
            List<String> own = dumped.getOrDefault(id, List.of());
            // Unlike a traceback, the dump shows a frame that has not begun to run. That of 3.13 ends at one without a
            // line.
            if (!own.isEmpty() && !own.get(own.size() - 1).contains(":")) {
                assertThat(stack.stream().limit(own.size() - 1))
                        .containsExactlyElementsOf(own.subList(0, own.size() - 1));
                return;
            }
            boolean hasUnstarted = own.size() == stack.size() + 1
                    && id == inspection.currentThread().registers().threadPointer();
            assertThat(stack).isEqualTo(hasUnstarted ? own.subList(1, own.size()) : own);
            wereRead.add(true);
        });
    }

    /** Calls faulthandler's own function, which is safe at any instruction, in a copy of the process. */
    private static Map<Long, List<String>> dump(Inspection inspection) {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        try (Diversion copy = inspection.timeline().diversion()) {
            long interpreter = call(inspection, copy, output, "PyInterpreterState_Main");
            call(inspection, copy, output, "_Py_DumpTracebackThreads", 1, interpreter, 0);
        }
        Map<Long, List<String>> stacks = new HashMap<>();
        List<String> stack = new ArrayList<>();
        for (String line : output.toString(StandardCharsets.UTF_8).split("\n", -1)) {
            Matcher frame = DUMPED_FRAME.matcher(line);
            if (line.contains("hread 0x")) {
                stack = stacks.computeIfAbsent(
                        Long.parseLong(line.replaceAll(".*0x(\\w+).*", "$1"), 16), id -> new ArrayList<>());
            } else if (frame.matches()) {
                stack.add(frame.group(3) + " (" + frame.group(1)
                        + (frame.group(2).matches("[1-9]\\d*") ? ":" + frame.group(2) : "") + ")");
            } else if (line.contains("<invalid frame>") && stack.isEmpty()) {
                // The dump gives up where the innermost frame is the interpreter's own entry.
                stack.add(line);
            }
        }
        return stacks;
    }

    private static long call(
            Inspection inspection, Diversion copy, ByteArrayOutputStream output, String function, long... arguments) {
        ThreadImage thread = inspection.currentThread();
        long landing = addressOf(inspection, "Py_GetVersion");
        Registers registers = thread.registers().copy().setPc(addressOf(inspection, function));
        registers.setStackPointer(((registers.stackPointer() - 1024) & -16) - Long.BYTES);
        for (int index = 0; index < arguments.length; index++) {
            registers.set(CallingConvention.argumentRegister(index), arguments[index]);
        }
        copy.write(
                registers.stackPointer(),
                ProcessMemory.littleEndian(Long.BYTES).putLong(landing).array());
        copy.setRegisters(new ThreadImage(thread.tid(), thread.name(), false, registers, thread.vectors()));
        assertThat(copy.run(
                        thread.tid(),
                        new Traps(Set.of(landing), List.of(), signal -> false),
                        false,
                        output::writeBytes))
                .isEqualTo(new TravelStop.Breakpoint(landing));
        return CallingConvention.result(copy.thread(thread.tid()).orElseThrow().registers());
    }
}
