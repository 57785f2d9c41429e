package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.Report;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.tests.support.Share;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Eight kinds of bug, each with its cause two seconds before its crash. The binary is gone when the report runs. */
class CulpritTest {
    private static final int RECORDINGS_AT_ONCE = 4;

    /** {@code input} is the start of the bytes that the trail must lead to, or empty. */
    record Bug(String source, String summary, String input) {}

    record Case(Bug bug, String optimisation, boolean usesJemalloc) {
        @Override
        public String toString() {
            return bug.source + optimisation + (usesJemalloc ? "-jemalloc" : "");
        }
    }

    private static final Bug USE_AFTER_FREE = new Bug("use_after_free.c", "after a use of freed memory", "");
    private static final List<Bug> BUGS = List.of(
            new Bug("overflow.c", "0x726f662d676e6f6c, which is not mapped", "a-name-that-is-much-too-long-for"),
            USE_AFTER_FREE,
            new Bug("double_free.c", "a double free", ""),
            new Bug("race.c", "through a null pointer", ""),
            new Bug("smashed_return.c", "a return to 0x4141414141414141", "AAAAAAAA"),
            new Bug("divide_by_zero.c", "a division by zero", "SHARDS 0"),
            new Bug("uncaught_exception.cpp", "an uncaught std::length_error", ""),
            new Bug("deadlock.c", "Deadlock: thread", ""));

    @TempDir
    static Path directory;

    private static final ExecutorService RECORDERS = Executors.newFixedThreadPool(RECORDINGS_AT_ONCE);
    private static final Map<Case, Future<Path>> INCIDENTS = new HashMap<>();

    static List<Case> cases() {
        List<Case> cases = new ArrayList<>();
        for (String optimisation : List.of("-O0", "-O2")) {
            BUGS.forEach(bug -> cases.add(new Case(bug, optimisation, false)));
            cases.add(new Case(USE_AFTER_FREE, optimisation, true));
        }
        // Optimised code is the harder case.
        cases.removeIf(each -> each.optimisation.equals("-O0") && !Share.includes(each.toString(), 4));
        return cases;
    }

    /** The programs mostly sleep, so several are recorded at once. */
    @BeforeAll
    static void startRecording() {
        cases().forEach(each -> INCIDENTS.put(each, RECORDERS.submit(() -> record(each))));
    }

    @AfterAll
    static void awaitRecorders() throws InterruptedException {
        RECORDERS.shutdown();
        assertThat(RECORDERS.awaitTermination(10, TimeUnit.MINUTES)).isTrue();
    }

    private static Path record(Case each) throws IOException {
        Path home = directory.resolve(each.toString());
        Path program = Cases.build("crashes/" + each.bug.source, home.resolve("program"), each.optimisation);
        Path incident =
                Cases.record(home, List.of(program.toString()), each.usesJemalloc ? Cases.JEMALLOC : "LD_PRELOAD=");
        Files.delete(program);
        return incident;
    }

    @ParameterizedTest
    @MethodSource("cases")
    void theReportNamesTheGuiltyLine(Case each) throws IOException, InterruptedException, ExecutionException {
        Report report = Cases.report(INCIDENTS.get(each).get());

        Cases.assertBlames(report, "crashes/" + each.bug.source, "CULPRIT");
        assertThat(report.summary()).contains(each.bug.summary);
        assertThat(report.culprit().secondsBefore()).isGreaterThan(1);
        assertThat(report.warnings()).isEmpty();
        TrailLink last = report.trail().get(report.trail().size() - 1);
        if (!each.bug.input.isEmpty()) {
            assertThat(last.kind()).isEqualTo("input");
            assertThat(last.call().text()).matches("read\\(\\d+<tcp 127.0.0.1:\\d+.*>, \"" + each.bug.input + ".*");
        }
        if (each.usesJemalloc) {
            assertThat(last.stack().get(0).module()).contains("libjemalloc");
        }
    }
}
