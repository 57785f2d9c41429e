package dev.forensics.tests.gdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.forensics.agent.Abi;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Position;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.debug.travel.Watchpoint;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.x86.cpu.Registers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Backwards must be the exact opposite of forwards. {@code -Dforensics.travel=signals/} tries other programs. */
class TimelineTest {
    private static final long SEED = 20261225;
    private static final int STEPS = 40;
    private static final int STOPS = 12;

    static Stream<Arguments> programs() throws IOException {
        String chosen = System.getProperty("forensics.travel");
        Stream<String> programs = chosen == null
                ? Stream.of("fixtures/gdb_mixed.c")
                : TestPrograms.behaviours().stream()
                        .filter(Pattern.compile(chosen).asPredicate());
        return programs.flatMap(program -> Stream.of(arguments(program, true), arguments(program, false)));
    }

    @ParameterizedTest(name = "{0}, rewriting {1}")
    @MethodSource("programs")
    void goingBackRestoresEveryRegister(String program, boolean rewrites, @TempDir Path directory) throws IOException {
        RecordingOptions options = Recorded.whole().trapsBeforeRewrite(rewrites ? 1 : 0);
        try (IncidentFile incident = IncidentFile.open(
                        Fixtures.record(directory, program, "program", options).incident());
                Timeline timeline = Timeline.open(incident, 0)) {
            wander(timeline, Integer.getInteger("forensics.rounds", 4));
            timeline.seekStart();
            assertThat(timeline.run(Direction.BACKWARD, Traps.NONE)).isEqualTo(new TravelStop.EndOfHistory());
            timeline.run(Direction.FORWARD, Traps.NONE);
            assertThat(timeline.event()).isGreaterThanOrEqualTo(timeline.lastEvent());
        }
    }

    @Test
    void goingBackRestoresEveryRegisterOfRedis(@TempDir Path directory) throws IOException {
        try (IncidentFile incident = IncidentFile.open(Fixtures.recordCrashingRedis(directory));
                Timeline timeline = Timeline.open(incident, 0)) {
            wander(timeline, Integer.getInteger("forensics.rounds", 3));
        }
    }

    /** From random events, it steps, runs to a breakpoint and runs to a watchpoint, and takes each back. */
    private static void wander(Timeline timeline, int rounds) {
        Random random = new Random(SEED);
        for (int round = 0; round < rounds; round++) {
            timeline.seekEvent(
                    timeline.firstEvent() + random.nextLong(timeline.lastEvent() - timeline.firstEvent() + 1));
            List<Registers> seen = stepThereAndBack(timeline, timeline.currentTid());
            if (!seen.isEmpty()) {
                Registers some = seen.get(random.nextInt(seen.size()));
                Watchpoint top = new Watchpoint(some.get(Registers.RSP), 8, Watchpoint.Kind.CHANGE);
                runThereAndBack(timeline, new Traps(Set.of(some.pc()), List.of(), signal -> false));
                runThereAndBack(timeline, new Traps(Set.of(), List.of(top), signal -> false));
            }
        }
    }

    private static List<Registers> stepThereAndBack(Timeline timeline, int tid) {
        List<Registers> seen = new ArrayList<>();
        List<String> states = new ArrayList<>();
        Position last = timeline.position();
        for (int step = 0; step < STEPS; step++) {
            TravelStop stop = timeline.step(Direction.FORWARD, tid);
            if (stop instanceof TravelStop.Stepped) {
                seen.add(timeline.thread(tid).orElseThrow().registers());
                states.add(stateOf(timeline, tid));
                last = timeline.position();
            }
        }
        timeline.seek(last);
        for (int step = states.size() - 2; step >= 0; step--) {
            assertThat(timeline.step(Direction.BACKWARD, tid)).isEqualTo(new TravelStop.Stepped());
            assertThat(stateOf(timeline, tid))
                    .as("step %d at %s", step, timeline.position())
                    .isEqualTo(states.get(step));
        }
        return seen;
    }

    /** A watchpoint stops after a write one way and before it the other, so there the values are compared. */
    private static void runThereAndBack(Timeline timeline, Traps traps) {
        Supplier<String> state = () -> traps.watchpoints().isEmpty()
                ? timeline.event() + " " + stateOf(timeline, timeline.currentTid())
                : HexFormat.of()
                        .formatHex(timeline.read(traps.watchpoints().get(0).address(), 8));
        List<String> states = new ArrayList<>(traps.watchpoints().isEmpty() ? List.of() : List.of(state.get()));
        Position last = timeline.position();
        while (states.size() < STOPS && isTrap(timeline.run(Direction.FORWARD, traps))) {
            states.add(state.get());
            last = timeline.position();
        }
        timeline.seek(last);
        for (int stop = states.size() - 2; stop >= 0; stop--) {
            assertThat(timeline.run(Direction.BACKWARD, traps)).matches(TimelineTest::isTrap);
            assertThat(state.get())
                    .as("stop %d of %s at %s", stop, traps, timeline.position())
                    .isEqualTo(states.get(stop));
        }
    }

    private static boolean isTrap(TravelStop stop) {
        return stop instanceof TravelStop.Breakpoint || stop instanceof TravelStop.Watch;
    }

    private static String stateOf(Timeline timeline, int tid) {
        for (ThreadImage any : timeline.threads()) {
            long pc = any.registers().pc();
            assertThat(timeline.isTrampoline(pc) || (pc >= Abi.AGENT_START && pc < Abi.AGENT_END))
                    .as("thread %d is in the recorder's code, at %x", any.tid(), pc)
                    .isFalse();
        }
        ThreadImage thread = timeline.thread(tid).orElseThrow();
        return IntStream.range(0, Registers.COUNT)
                        .mapToObj(index -> Registers.name(index) + "="
                                + Long.toHexString(thread.registers().get(index)))
                        .collect(Collectors.joining(" "))
                + " vectors=" + Arrays.hashCode(thread.vectors().toBytes());
    }

    @Test
    void findsTheLastOfMillionsOfWritesInAForkedChild(@TempDir Path directory) throws IOException {
        Fixtures.Run run = Fixtures.record(directory, "fixtures/gdb_long_loop.c");
        try (IncidentFile incident = IncidentFile.open(run.incident());
                Timeline timeline = Timeline.open(
                        incident,
                        Integer.parseInt(run.stdout().replace("child", "").trim()))) {
            timeline.seekEnd();
            assertThat(timeline.signal().orElseThrow().fatal()).isTrue();
            long shared = timeline.mappings().stream()
                    .filter(mapping -> mapping.kind() == Mapping.Kind.SHARED)
                    .findFirst()
                    .orElseThrow()
                    .start();
            for (long left = 20_000_000; left > 19_999_997; left--) {
                assertThat(timeline.readLong(shared)).isEqualTo(left);
                assertThat(timeline.run(
                                Direction.BACKWARD,
                                new Traps(Set.of(), List.of(new Watchpoint(shared, 8)), signal -> true)))
                        .isEqualTo(new TravelStop.Watch(shared, TravelStop.Cause.INSTRUCTION, 0));
            }
            timeline.seekStart();
            assertThat(timeline.readLong(shared)).isZero();
        }
    }
}
