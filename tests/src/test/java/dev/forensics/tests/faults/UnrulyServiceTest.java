package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.api.GapCause;
import dev.forensics.tests.support.Replayed;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A service can lose its own recording, and nothing else. */
@Timeout(600)
class UnrulyServiceTest {
    private static final int SCALE = Integer.getInteger("forensics.faults.scale", 1);

    @TempDir
    Path directory;

    static Stream<Arguments> scribbles() {
        return Stream.of("overwrite", "overwrite-past-header", "speckle")
                .flatMap(word -> IntStream.rangeClosed(1, SCALE).mapToObj(seed -> Arguments.of(word, seed)));
    }

    @ParameterizedTest
    @MethodSource("scribbles")
    void overwritesItsArena(String how, int seed) throws IOException {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient());
                Puppet next = new Puppet(directory)) {
            stage.puppet.check("work", 2);
            String printed = stage.assertResumes(stage.puppet.pid).replayed().stdout();
            for (int round = 0; round < 5; round++) {
                stage.puppet.check(how, seed * 100L + round);
            }
            stage.awaitGap(GapCause.ARENA_DAMAGED);
            stage.puppet.check("forks", 10);
            stage.puppet.check("execs", 2);
            stage.puppet.check("threads", 3);
            stage.puppet.check("read", 4);
            assertThat(stage.recorder.status().pids()).isEmpty();
            assertThat(stage.warnings).anyMatch(warning -> warning.contains("overwritten"));
            assertThat(ProcFiles.text(next.pid, "maps"))
                    .as("a bystander's mappings")
                    .doesNotContain("memfd:");
            assertRecorderRests();

            Path incident = directory.resolve("before.incident");
            stage.recorder.seal(incident, Trigger.SNAPSHOT);
            assertThat(Replayed.of(incident).stdout()).startsWith(printed);
            stage.recorder.attach(next.pid);
            stage.awaitRecording(next.pid);
        }
    }

    /** Counts the recorder's own CPU time, which a busy machine does not stretch. */
    private static void assertRecorderRests() {
        long thread = Waiting.threadNamed("record " + Stage.NAME).getId();
        long beforeNs = ManagementFactory.getThreadMXBean().getThreadCpuTime(thread);
        long startNs = System.nanoTime();
        LockSupport.parkNanos(300_000_000);
        assertThat(ManagementFactory.getThreadMXBean().getThreadCpuTime(thread) - beforeNs)
                .isLessThan((System.nanoTime() - startNs) / 4);
    }

    static Stream<Arguments> excesses() {
        return Stream.of(
                Arguments.of("forks", 300 * SCALE),
                Arguments.of("execs", 30 * SCALE),
                Arguments.of("threads", 2000),
                Arguments.of("regions", 50_000));
    }

    @ParameterizedTest
    @MethodSource("excesses")
    void goesToExcess(String word, int count) throws IOException {
        try (Stage stage = new Stage(directory, Stage.unhurried())) {
            List<String> descriptors = descriptorsOfProcesses();
            stage.puppet.check(word, count);
            stage.recorder.checkpoint();
            stage.puppet.check("echo", 2);
            Waiting.until(
                    "the children's ends",
                    stage.recorder::status,
                    status -> status.pids().size() == 1);
            Waiting.until(
                    "the closing of descriptors",
                    UnrulyServiceTest::descriptorsOfProcesses,
                    now -> now.size() <= descriptors.size());
            System.out.println(word + " " + count + ": gaps " + stage.gaps);
            stage.assertResumes(stage.puppet.pid);
        }
    }

    /** Those that the recorder holds for each process. */
    private static List<String> descriptorsOfProcesses() {
        int self = (int) ProcessHandle.current().pid();
        return ProcFiles.descriptors(self).stream()
                .map(descriptor -> ProcFiles.link(self, "fd/" + descriptor))
                .filter(target -> target.matches("/proc/.*/(mem|maps|pagemap)|.*(pidfd|userfaultfd).*"))
                .toList();
    }
}
