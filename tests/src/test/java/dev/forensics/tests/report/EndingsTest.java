package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forensics.cli.report.Reports;
import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.linux.abi.Signals;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.report.Report;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a report says about each way of ending, also where it can name no culprit. */
class EndingsTest {
    private static final String SOURCE = "endings.c";

    @TempDir
    static Path built;

    private static Path program;

    @TempDir
    Path directory;

    @BeforeAll
    static void build() throws IOException {
        program = Cases.build(SOURCE, built.resolve("endings"), "-O2", "-fstack-protector-strong");
    }

    private Report reportOf(String ending) throws IOException {
        return Cases.report(Cases.record(directory, List.of(program.toString(), ending)));
    }

    private Recorded start(String ending, RecordingOptions options) throws IOException {
        return new Recorded(directory, options, List.of(program.toString(), ending));
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(3)).until(condition);
    }

    private Report reportAfterGo(Recorded recorded) throws IOException {
        Files.createFile(Recorded.workIn(directory).resolve("go"));
        recorded.awaitEnd();
        recorded.seal();
        return Cases.report(recorded.incident());
    }

    @ParameterizedTest
    @CsvSource({
        "recursion, a stack overflow",
        "canary, a smashed stack",
        "heap, found its heap damaged",
        "hook, a jump to 0x0",
        "index, which is not mapped",
        "child, through a null pointer"
    })
    void namesTheLine(String ending, String summary) throws IOException {
        Report report = reportOf(ending);
        Cases.assertBlames(report, SOURCE, "CULPRIT " + ending);
        assertThat(report.summary()).contains(summary);
    }

    @Test
    void findsTheAllocatorInAStaticProgram() throws IOException {
        Path linked = Cases.build(SOURCE, directory.resolve("static"), "-O2", "-static");
        Cases.assertBlames(
                Cases.report(Cases.record(directory, List.of(linked.toString(), "heap"))), SOURCE, "CULPRIT heap");
    }

    @Test
    void looksOutOfTheCxxRuntime() throws IOException {
        Path cxx = Cases.build("endings.cpp", directory.resolve("cxx"), "-O2");
        for (String ending : List.of("deleted", "reallocated", "noexcept")) {
            Path incident = Cases.record(directory.resolve(ending), List.of(cxx.toString(), ending));
            Cases.assertBlames(Cases.report(incident), "endings.cpp", "CULPRIT " + ending);
        }
    }

    @Test
    void showsTheFailedAssertionAndWhatCameBefore() throws IOException {
        Report report = reportOf("assertion");
        Cases.assertBlames(report, SOURCE, "CULPRIT assertion");
        assertThat(report.summary()).contains("died of SIGABRT: the failed assertion \"counter > 100\"");
        assertThat(report.lastOutput()).extracting(DecodedEvent::data).contains("\"about to check\\n\"");
        assertThat(report.lastFailures())
                .anySatisfy(call -> assertThat(call.text()).contains("\"no-such-file\"", "ENOENT"));
        assertThat(report.lastInputOfThread())
                .as("the loader's read is no input")
                .isNull();
    }

    @Test
    void looksPastACrashHandler() throws IOException {
        Report report = reportOf("handler");
        Cases.assertBlames(report, SOURCE, "CULPRIT handler");
        assertThat(report.signal()).isEqualTo("SIGSEGV");
        assertThat(report.summary()).contains("died of SIGABRT after its handler caught SIGSEGV");
        assertThat(report.threads().get(0).stack().get(0).function()).isEqualTo("use_pointer");
        assertThat(report.lastOutput())
                .extracting(DecodedEvent::data)
                .contains("\"last words\\n\"", "\"crash log 39\\n\"");
    }

    @ParameterizedTest
    @CsvSource({"LD_PRELOAD=", Cases.JEMALLOC})
    void findsOneFreeAmongMany(String allocator) throws IOException {
        Path incident = Cases.record(directory, List.of(program.toString(), "busy", "1000000"), allocator);
        Cases.assertBlames(Cases.report(incident), SOURCE, "CULPRIT busy");
    }

    @Test
    void explainsAHangFromASnapshot() throws IOException {
        try (Recorded recorded = start("hang", Recorded.whole())) {
            until(() -> recorded.stdout().contains("ready"));
            Report report = await().atMost(Duration.ofMinutes(3))
                    .until(
                            () -> {
                                recorded.recording().recorder().checkpoint();
                                recorded.seal();
                                return Cases.report(recorded.incident());
                            },
                            found -> !found.deadlock().isEmpty()
                                    && found.threads().stream()
                                            .anyMatch(thread -> (thread.waitsFor() + "").startsWith("in read")));
            Cases.assertBlames(report, SOURCE, "CULPRIT hang");
            assertThat(report.summary()).contains("was still running", "waits for a mutex that it holds");
            assertThat(report.deadlock()).containsExactly(report.pid());
            assertThat(report.threads())
                    .extracting(Report.ThreadState::waitsFor)
                    .anyMatch(wait -> wait.matches("for the mutex at .*<lock.*>, held by thread " + report.pid()))
                    .anyMatch(wait -> wait.matches("in read on descriptor \\d+<tcp 127.0.0.1:.*>"));
        }
    }

    @Test
    void blamesNothingForACleanExit() throws IOException {
        Report report = reportOf("exit");
        assertThat(report.summary()).matches("endings \\(pid \\d+\\) exited with code 3\\.");
        assertThat(report.culprit()).isNull();
        assertThat(report.signal()).isNull();
        assertThat(report.lastOutput()).extracting(DecodedEvent::data).containsExactly("\"done\\n\"");
    }

    @Test
    void blamesNothingForAKill() throws IOException {
        try (Recorded recorded = start("old", Recorded.whole())) {
            until(() -> recorded.stdout().contains("ready"));
            recorded.recording().signal(Signals.SIGKILL);
            recorded.awaitEnd();
            recorded.seal();
            Report report = Cases.report(recorded.incident());
            assertThat(report.signal()).isEqualTo("SIGKILL");
            assertThat(report.culprit()).isNull();
            assertThat(report.trailEnd()).contains("its sender is unknown");
            assertThat(report.threads().get(0).stack())
                    .extracting(StackFrame::function)
                    .contains("main");
        }
    }

    @Test
    void saysWhenTheCauseIsOlderThanTheWindow() throws IOException {
        RecordingOptions options =
                new RecordingOptions().window(Duration.ofMillis(200)).checkpointInterval(Duration.ofMillis(100));
        try (Recorded recorded = start("old", options)) {
            until(() -> recorded.stdout().contains("ready"));
            long readyNs = System.nanoTime();
            until(() -> recorded.seal().startNs() > readyNs);
            Report report = reportAfterGo(recorded);
            assertThat(report.summary()).contains("through a null pointer");
            assertThat(report.culprit()).isNull();
            assertThat(report.trail()).extracting(TrailLink::kind).containsExactly("crash", "read");
            assertThat(report.trail().get(1).text()).contains("<pointer>");
            assertThat(report.trailEnd()).startsWith("The trail leaves the window");
        }
    }

    @Test
    void showsTheLastStacksOfACrashAfterExactnessHasEnded() throws IOException {
        try (Recorded recorded = start(
                "contended", new RecordingOptions().mode(RecordingMode.AUTO).stallLimit(Duration.ofSeconds(5)))) {
            // A slow start may be observed too, but that would not last.
            until(() -> recorded.stdout().contains("ready"));
            until(() -> recorded.status().modes().observedGroups() > 0);
            Report report = reportAfterGo(recorded.allowObserving());
            assertThat(report.signal()).isEqualTo("SIGILL");
            assertThat(report.mode()).isEqualTo("observed");
            assertThat(report.threads()).hasSize(3);
            assertThat(report.threads().get(0).crashed()).isTrue();
            assertThat(report.threads().get(0).stack().get(0).file()).endsWith(SOURCE);
        }
    }

    @Test
    void saysWhenItRunsOutOfTime() throws IOException {
        Path incident = Cases.record(directory, List.of(program.toString(), "handler"));
        Report report =
                Reports.investigate(incident, 0, List.of(), Duration.ZERO).report();
        assertThat(report.culprit()).isNull();
        assertThat(report.trailEnd()).contains("--time-limit");
    }

    @Test
    void aStrippedProgramGetsAnOffsetAndWithItsDebugFileALine() throws IOException {
        Path stripped = directory.resolve("stripped");
        Path debug = directory.resolve("debug");
        Native.Result split = Native.run(directory, "sh", "-ec", """
                id=$(readelf -n "$0" | sed -n 's/.*Build ID: \\(..\\)/\\1\\//p')
                mkdir -p "debug/.build-id/${id%/*}"
                objcopy --only-keep-debug "$0" "debug/.build-id/$id.debug"
                strip -o stripped "$0"
                """, program.toString());
        assertThat(split.status()).as(split.output()).isZero();
        Path incident = Cases.record(directory, List.of(stripped.toString(), "handler"));

        Report bare = Cases.report(incident);
        Report full = Reports.investigate(incident, 0, List.of(debug), Duration.ofMinutes(10))
                .report();

        Cases.assertBlames(full, SOURCE, "CULPRIT handler");
        String offset = full.trail().get(full.culprit().link()).at().offset();
        assertThat(bare.culprit().location()).isEqualTo("?? (stripped+" + offset + ")");
        assertThat(bare.culprit().line()).isNull();
    }

    @Test
    void showsTheFaultAndTheCommandThatCrashedRedis() throws IOException {
        String port = String.valueOf(Native.freePort());
        List<String> command = new ArrayList<>(List.of(
                "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--enable-debug-command", "yes"));
        // That thread would crash too, in the memory that Redis's crash report overwrites.
        command.addAll(List.of("--jemalloc-bg-thread", "no"));
        try (Recorded recorded = new Recorded(directory, Recorded.whole(), command)) {
            until(() -> recorded.stdout().contains("Ready to accept"));
            Native.run(directory, "redis-benchmark", "-p", port, "-n", "2000", "-c", "5", "-t", "set");
            Native.run(directory, "redis-cli", "-p", port, "debug", "segfault");
            recorded.awaitEnd();
            recorded.seal();
            Report report = Cases.report(recorded.incident());
            assertThat(report.summary())
                    .startsWith("redis-server")
                    .contains("after its handler caught SIGSEGV: a write to", "in debugCommand");
            assertThat(report.lastInputOfThread().text())
                    .contains("<tcp 127.0.0.1:" + port, "debug\\r\\n$8\\r\\nsegfault");
            assertThat(report.lastInputs()).extracting(DecodedEvent::data).anyMatch(data -> data.contains("SET"));
            assertThat(report.threads())
                    .hasSizeGreaterThan(3)
                    .allSatisfy(thread -> assertThat(thread.stack()).hasSizeGreaterThan(3));
        }
    }
}
