package dev.forensics.tests.harm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.record.api.RecordingMode;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The programs under tests/programs are attached at seeded moments, and compared with their native runs.
 *
 * <p>Native runs that agree may do so by chance, so a difference counts once the same plan has shown it three times. In
 * the long form a different ending counts at once. A plan that misses is replaced, until the program has really been
 * recorded, and detached or left by a killed daemon.
 */
class ProgramHarmTest {
    private static final int SIGHTINGS = 3;
    private static final int PLANS_PER_DAEMON = 70;
    private static final int KILLS_PER_DAEMON = 24;
    private static final int WORKERS = 4;
    private static final long LONGEST_KILL_DELAY_NS = 3_000_000;

    @TempDir
    Path directory;

    /** {@code suspects} are the differences that every earlier run of the plan has shown. */
    private record Task(Plan plan, int sightings, Set<String> suspects) {
        Task(Plan plan) {
            this(plan, 0, Set.of());
        }
    }

    private final Deque<Task> survivals = new ArrayDeque<>();
    private final Deque<Task> kills = new ArrayDeque<>();
    private final List<String> failures = new ArrayList<>();
    private int played;
    private int missed;
    private int metBlockedThreads;

    static LongStream seeds() {
        return Selection.seeds();
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void programsBehaveAsTheyDoNatively(long seed) throws IOException {
        assumeTrue(DefaultDaemon.mayAttach(), "attaching under Yama takes root");
        Recorded.workIn(directory);
        List<String> names = TestPrograms.behaviours().stream()
                .filter(Selection::includesProgram)
                .toList();
        TestPrograms.build("fixtures/moments.c");
        TestPrograms.build("fixtures/keeper.c");
        for (Subject subject : Workers.map(names, WORKERS, name -> Subject.survey(name, directory))) {
            assertThat(subject.timesNs()).as("the moments of " + subject.name()).isNotEmpty();
            scenariosOf(subject, seed).forEach(scenario -> add(new Task(Plan.of(subject, scenario, seed, 0))));
        }
        while (!survivals.isEmpty() || !kills.isEmpty()) {
            playAgainstOneDaemon(
                    seed, (kills.isEmpty() ? survivals : kills).element().plan.mode());
        }
        System.out.printf(
                "seed %d: %d programs, %d runs, of which %d missed their plan and %d met a blocked thread%n",
                seed, names.size(), played, missed, metBlockedThreads);
        assertThat(failures).isEmpty();
        if (!Selection.isByName()) {
            assertThat(missed).as("runs that missed their plan").isLessThan(played / 2);
        }
        // Among a share of the programs, only a few can meet one, and the schedule decides.
        if (names.equals(TestPrograms.behaviours())) {
            assertThat(metBlockedThreads).as("attaches to blocked threads").isPositive();
        }
    }

    private static List<Scenario> scenariosOf(Subject subject, long seed) {
        List<Scenario> all = Stream.of(Scenario.values())
                .filter(scenario -> Selection.isLong() || !subject.isKnownToBeHarmed(scenario))
                .toList();
        return Selection.isLong() || all.isEmpty()
                ? all
                : List.of(all.get(Selection.random(seed, subject.name()).nextInt(all.size())));
    }

    private void add(Task task) {
        (task.plan.scenario() == Scenario.KILLED ? kills : survivals).add(task);
    }

    private static List<Task> take(Deque<Task> queue, RecordingMode mode, int most) {
        List<Task> taken = queue.stream()
                .filter(task -> task.plan.mode() == mode)
                .limit(most)
                .toList();
        taken.forEach(queue::remove);
        return taken;
    }

    private void playAgainstOneDaemon(long seed, RecordingMode mode) throws IOException {
        try (DefaultDaemon daemon = new DefaultDaemon(directory, mode)) {
            SharedKill never = new SharedKill(List.of(daemon), Integer.MAX_VALUE, 0);
            int left = PLANS_PER_DAEMON;
            for (List<Task> tasks; !(tasks = take(survivals, mode, left)).isEmpty(); ) {
                play(tasks, WORKERS, daemon, never);
                left -= tasks.size();
            }
            List<Task> doomed = take(kills, mode, KILLS_PER_DAEMON);
            long delayNs = Selection.random(seed, "kill " + played).nextLong(LONGEST_KILL_DELAY_NS);
            play(doomed, doomed.size(), daemon, new SharedKill(List.of(daemon), doomed.size(), delayNs));
        }
    }

    private void play(List<Task> tasks, int threads, DefaultDaemon daemon, SharedKill kill) {
        List<HarmTrial.Outcome> outcomes = Workers.map(
                tasks, threads, task -> new HarmTrial(task.plan, daemon, directory).play(kill.new Ticket()));
        for (int index = 0; index < tasks.size(); index++) {
            judge(tasks.get(index), outcomes.get(index));
        }
    }

    private void judge(Task task, HarmTrial.Outcome outcome) {
        played++;
        metBlockedThreads += outcome.metBlockedThread() ? 1 : 0;
        Set<String> suspects = new HashSet<>(outcome.differences().keySet());
        if (task.sightings > 0) {
            suspects.retainAll(task.suspects);
        }
        String finding =
                "%s: %s %s%s".formatted(task.plan, outcome.differences(), outcome.miss(), lastLineOf(outcome.output()));
        if (!outcome.differences().isEmpty() || !outcome.miss().isEmpty()) {
            System.out.println(finding);
        }
        if ((Selection.isLong() && outcome.differences().containsKey(Observation.ENDING))
                || (!suspects.isEmpty() && task.sightings + 1 == SIGHTINGS)) {
            failures.add(finding);
        } else if (!suspects.isEmpty()) {
            add(new Task(task.plan, task.sightings + 1, suspects));
        } else if (!outcome.miss().isEmpty() && task.plan.attempt() == Plan.LAST_ATTEMPT) {
            failures.add(finding);
        } else if (!outcome.miss().isEmpty()) {
            missed++;
            add(new Task(task.plan.next()));
        }
    }

    private static String lastLineOf(String output) {
        return output.lines().map(line -> "; last line: " + line).reduce("", (earlier, later) -> later);
    }
}
