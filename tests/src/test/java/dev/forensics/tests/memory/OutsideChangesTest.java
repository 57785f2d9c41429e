package dev.forensics.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.record.api.ObserveReason;
import dev.forensics.tests.support.Capabilities;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory that changes with no event is observed, and what is left of the exact stretches replays. */
class OutsideChangesTest {
    private static final int SYS_ADMIN = 21;
    private static final Path JAVA_TOOLS = Path.of(System.getProperty("java.home"), "bin");

    @TempDir
    Path directory;

    private Path work;
    private final List<Process> outsiders = new ArrayList<>();
    private final List<Path> filesInMemory = new ArrayList<>();

    @BeforeEach
    void makeWorkingDirectory() throws IOException {
        work = Recorded.workIn(directory);
    }

    @AfterEach
    void cleanUp() throws Exception {
        endOutsiders();
        for (Path file : filesInMemory) {
            Files.delete(file);
        }
    }

    private void endOutsiders() throws InterruptedException {
        for (Process outsider : outsiders) {
            outsider.destroy();
            outsider.waitFor();
        }
    }

    private static List<String> fixture(String name, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(TestPrograms.build("fixtures/" + name + ".c").toString()));
        command.addAll(List.of(arguments));
        return command;
    }

    private Recorded record(List<String> command) throws IOException {
        return new Recorded(directory, Recorded.whole(), command, "MIDPOINT=1");
    }

    private Process startOutsider(List<String> command) throws IOException {
        Process outsider = new ProcessBuilder(command).directory(work.toFile()).start();
        outsiders.add(outsider);
        return outsider;
    }

    private void runOutsider(List<String> command) {
        Native.Result result = Native.run(work, command);
        assertThat(result.status()).as(result.output()).isZero();
    }

    private static void until(Callable<Boolean> condition) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(60))
                .until(condition);
    }

    private void awaitOutput(Recorded run, String text) {
        until(() -> {
            if (Files.exists(work.resolve("midpoint-reached"))) {
                run.recording().recorder().checkpoint();
                Files.delete(work.resolve("midpoint-reached"));
            }
            boolean hasEnded = run.recording().allEnded().isDone();
            return run.stdout().contains(text) || hasEnded;
        });
        assertThat(run.stdout()).as(run::stderr).contains(text);
    }

    private Manifest stop(Recorded run) throws IOException {
        Files.createFile(work.resolve("stop"));
        assertThat(run.awaitEnd()).as(run::stderr).isZero();
        return run.seal();
    }

    private static void assertObservedFor(ObserveReason reason, Manifest manifest) {
        assertThat(manifest.stretches())
                .filteredOn(stretch -> !stretch.isExact())
                .extracting(Manifest.Stretch::reason)
                .containsOnly(reason.label());
    }

    /** Returns what the exact stretches print. */
    private String assertReturnsAfter(ObserveReason reason, Recorded run) throws IOException {
        until(() -> run.status().modes().switches().getOrDefault(reason, 0L) > 0);
        until(() -> run.status().modes().observedGroups() == 0);
        assertObservedFor(reason, stop(run.allowObserving()));
        Replayed replayed = Replayed.of(run.incident()).assertExactStretchesFaithful();
        assertThat(replayed.result().endReplayed()).isTrue();
        return replayed.stdout();
    }

    private Path watchedFile(String place) throws IOException {
        Path file = work.resolve("watched");
        if (place.equals("memory")) {
            file = Files.createTempFile(Path.of("/dev/shm"), "forensics-test", "");
            filesInMemory.add(file);
        }
        return Files.setLastModifiedTime(Files.writeString(file, "1 "), FileTime.fromMillis(0));
    }

    @ParameterizedTest
    @CsvSource({"disk, private, write", "disk, shared, map", "memory, shared, map", "disk, writable, map"})
    void aChangeIsObservedAndExactnessReturns(String place, String mapping, String change) throws IOException {
        String file = watchedFile(place).toString();
        try (Recorded run = record(fixture("watches_mapping", file, mapping))) {
            awaitOutput(run, "before 1\nwatching");
            run.recording().recorder().checkpoint();
            runOutsider(fixture("changes_file", file, change));
            awaitOutput(run, "after 2");

            assertThat(assertReturnsAfter(ObserveReason.OUTSIDE_WRITER, run))
                    .startsWith("before 1")
                    .endsWith("last 2\n");
            assertThat(run.warnings()).isNotEmpty().allMatch(warning -> warning.startsWith(file));
        }
    }

    /** Without -c, touch opens the file for writing, and a search may find it doing so. */
    @ParameterizedTest
    @CsvSource({"touch -c watched, true", "printf '1 ' 1<>watched, false"})
    void onlyATouchLeavesAFileWithItsOldContentExact(String change, boolean staysExact) throws IOException {
        try (Recorded run =
                record(fixture("watches_mapping", watchedFile("disk").toString(), "private"))) {
            awaitOutput(run, "before 1");
            // A read sets the time of access, which is coarse.
            until(() -> Files.readAttributes(work.resolve("watched"), BasicFileAttributes.class)
                    .lastAccessTime()
                    .toInstant()
                    .isBefore(Instant.now().minusMillis(20)));
            runOutsider(List.of("sh", "-c", change));
            run.recording().recorder().checkpoint();

            assertThat(run.status().modes().switches().getOrDefault(ObserveReason.OUTSIDE_WRITER, 0L) == 0)
                    .isEqualTo(staysExact);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shared", "writable"})
    void aCrashAfterATruncationIsObserved(String mapping) throws IOException {
        String file = watchedFile("disk").toString();
        try (Recorded run = record(fixture("watches_mapping", file, mapping)).allowObserving()) {
            awaitOutput(run, "before 1");
            runOutsider(fixture("changes_file", file, "truncate"));

            assertThat(run.awaitEnd()).isEqualTo(135);
            Manifest manifest = run.seal();
            assertObservedFor(ObserveReason.OUTSIDE_WRITER, manifest);
            assertThat(manifest.checkpoints()).last().matches(Manifest.CheckpointInfo::observed);
            Replayed.of(run.incident()).assertExactStretchesFaithful();
        }
    }

    @Test
    void aCacheIsObservedForAsLongAsItsServerLives() throws Exception {
        startOutsider(fixture("shared_cache", "serve"));
        try (Recorded run = record(fixture("shared_cache"))) {
            awaitOutput(run, "after");
            run.recording().recorder().checkpoint();
            assertThat(run.status().modes().observedGroups()).isOne();
            endOutsiders();

            assertThat(assertReturnsAfter(ObserveReason.OUTSIDE_WRITER, run)).startsWith("last");
        }
    }

    @ParameterizedTest
    @CsvSource({"sqlite, write", "lmdb, write", "sqlite, stay", "lmdb, stay"})
    void aDatabaseWithAnUnrecordedWriterIsObserved(String database, String writer) throws Exception {
        try (Recorded run = record(fixture("database_user", database, "read"))) {
            awaitOutput(run, "before 0\nwatching");
            run.recording().recorder().checkpoint();
            Process outsider = startOutsider(fixture("database_user", database, writer));
            awaitOutput(run, "after 1");
            if (writer.equals("stay")) {
                run.recording().recorder().checkpoint();
                assertThat(run.status().modes().observedGroups()).isOne();
                outsider.destroy();
            }
            outsider.waitFor();

            assertThat(assertReturnsAfter(ObserveReason.OUTSIDE_WRITER, run))
                    .startsWith("before 0")
                    .endsWith("last 1\n");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sqlite", "lmdb"})
    void aDatabaseThatOnlyTheServiceWritesStaysExact(String database) throws IOException {
        try (Recorded run = record(fixture("database_user", database, "stay"))) {
            awaitOutput(run, "before 1");
            runOutsider(List.of("sh", "-c", "cat * >/dev/null"));
            run.recording().recorder().checkpoint();
            stop(run);

            assertThat(Replayed.of(run.incident()).assertFaithful().stdout()).endsWith("last 1\n");
        }
    }

    /** Says its pid, and waits. */
    static final class IdleJvm {
        public static void main(String[] arguments) throws InterruptedException {
            System.out.println(ProcessHandle.current().pid());
            for (int round = 0; round < 6000 && !Files.exists(Path.of("stop")); round++) {
                Thread.sleep(20);
            }
        }

        static List<String> command() {
            String classes = IdleJvm.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .getPath();
            return List.of(JAVA_TOOLS.resolve("java").toString(), "-Xmx16m", "-cp", classes, IdleJvm.class.getName());
        }
    }

    @Test
    void aJvmStaysExactWhileItsPerformanceFileIsRead() throws IOException {
        try (Recorded run = record(IdleJvm.command())) {
            awaitOutput(run, "\n");
            runOutsider(List.of(
                    JAVA_TOOLS.resolve("jstat").toString(), "-gc", run.stdout().strip(), "100", "3"));

            assertThat(stop(run).stretches()).allMatch(Manifest.Stretch::isExact);
            assertThat(run.warnings()).isEmpty();
        }
    }

    @Test
    void aReaderOfAnotherJvmsPerformanceFileIsObserved() throws IOException {
        String pid = startOutsider(IdleJvm.command()).inputReader().readLine();
        try (Recorded run = record(List.of(JAVA_TOOLS.resolve("jstat").toString(), "-gc", pid))) {
            assertThat(run.awaitEnd()).as(run::stderr).isZero();

            assertObservedFor(ObserveReason.OUTSIDE_WRITER, run.allowObserving().seal());
            assertThat(run.warnings()).anyMatch(warning -> warning.contains("hsperfdata"));
        }
    }

    @Test
    void theKillOfARobustLocksHolderIsObserved() throws IOException {
        try (Recorded run = record(fixture("killed_lock_holder", "holds"))) {
            awaitOutput(run, "after");

            assertThat(assertReturnsAfter(ObserveReason.HOLDER_KILLED, run)).endsWith("last 130\n");
        }
    }

    @Test
    void aKillAfterTheUnlockStaysExact() throws IOException {
        try (Recorded run = record(fixture("killed_lock_holder"))) {
            awaitOutput(run, "after");
            stop(run);

            assertThat(Replayed.of(run.incident()).assertFaithful().stdout()).isEqualTo("after 0\nlast 0\n");
        }
    }

    @Test
    void aPacketRingIsObservedWhileItIsMapped() throws IOException {
        assumeTrue(Capabilities.has(SYS_ADMIN), "needs CAP_SYS_ADMIN");
        try (Recorded run = record(fixture("packet_ring"))) {
            awaitOutput(run, "after 32");

            assertThat(assertReturnsAfter(ObserveReason.ASYNCHRONOUS_IO, run)).isEqualTo("before 1\nlast 32\n");
        }
    }

    @Test
    void aWriteWhoseReportWaitsBehindAnotherThreadsRequestIsNoOutsiders() throws IOException {
        try (Recorded run = record(fixture("mapped_file_written_beside_spawns"))) {
            assertThat(run.awaitEnd()).as(run.stderr()).isZero();
            assertThat(run.seal().stretches()).allMatch(Manifest.Stretch::isExact);
            assertThat(run.warnings()).isEmpty();
        }
    }
}
