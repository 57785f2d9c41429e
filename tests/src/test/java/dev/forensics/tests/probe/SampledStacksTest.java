package dev.forensics.tests.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forensics.cli.report.Reports;
import dev.forensics.linux.sys.CpuClock;
import dev.forensics.report.sampling.SampledStacks;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.support.Recorded;
import dev.forensics.trace.manifest.Manifest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SampledStacksTest {
    private static final String BUILD = "gcc -g -O1 $S/hog.c -o program";

    @TempDir
    Path directory;

    private static double shareOf(SampledStacks sampled, String function) {
        return sampled.stacks().stream()
                .filter(share -> StackFrame.anyCalls(share.stack(), function::equals))
                .mapToDouble(SampledStacks.Share::share)
                .sum();
    }

    private SampledStacks profileOf(String... command) throws Exception {
        try (Recorded recorded = new Recorded(directory, Recorded.whole(), List.of(command))) {
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> recorded.status().pids().stream()
                            .anyMatch(pid -> CpuClock.ofProcess(pid).nowNs() > 600_000_000));
            recorded.recording().recorder().checkpoint();
            recorded.recording().recorder().seal(recorded.incident(), Manifest.Trigger.SNAPSHOT);
            recorded.status().pids().forEach(pid -> ProcessHandle.of(pid).ifPresent(ProcessHandle::destroy));
            return Reports.investigate(recorded.incident(), 0, List.of(), Duration.ofMinutes(10))
                    .report()
                    .profile();
        }
    }

    @ParameterizedTest
    @CsvSource({"-DCOUNTS, in a replay", "-UCOUNTS, ran on from the end"})
    void aSnapshotShowsWhereASpinningThreadSpendsItsTime(String flag, String method) throws Exception {
        SampledStacks profile = profileOf(ProbedPrograms.build(directory, BUILD + " " + flag));
        assertThat(profile.summary()).contains(method);
        assertThat(shareOf(profile, "retry")).isGreaterThan(0.6);
        assertThat(profile.stacks().get(0).stack())
                .extracting(StackFrame::function)
                .startsWith("spin", "retry", "main");
    }

    @Test
    void itDoesSoInTheServicesLanguage() throws Exception {
        SampledStacks profile = profileOf(
                "/usr/bin/python3", "-c", "import re\ndef validate(): re.match('(a+)+$', 'a' * 99 + '!')\nvalidate()");
        assertThat(shareOf(profile, "validate")).isGreaterThan(0.6);
    }

    @Test
    void aKilledProcessShowsWhatKeptMemoryAndNotWhatBorrowedIt() throws Exception {
        SampledStacks growth = LanguageRun.exact(directory, List.of(ProbedPrograms.build(directory, BUILD), "grow"))
                .report()
                .memoryGrowth();
        assertThat(growth.bytes()).isBetween(38L << 20, 42L << 20);
        assertThat(shareOf(growth, "fill_cache")).isBetween(0.7, 0.8);
        assertThat(shareOf(growth, "grow_log")).isBetween(0.2, 0.3);
        assertThat(shareOf(growth, "borrow")).isZero();
    }
}
