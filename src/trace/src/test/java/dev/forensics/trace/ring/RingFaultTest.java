package dev.forensics.trace.ring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.ring.queue.Queues;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills and full disks, suffered by a child JVM. */
class RingFaultTest {
    private static final int KILLS = Integer.getInteger("forensics.test.kills", 4);

    @TempDir
    Path directory;

    @Test
    void aKillLosesNothingThatWasStored() throws Exception {
        Random random = new Random(1);
        Path incidents = Files.createDirectory(directory.resolve("incidents"));
        for (int round = 0; round < KILLS; round++) {
            int acknowledged = runAndKill(2 + random.nextInt(6), random.nextInt(60));
            try (Ring ring = Ring.open(directory.resolve("ring"), RingWorkload.LIMITS);
                    IncidentFile incident = RingSamples.seal(ring, directory.resolve("recovered"))) {
                assertThat(RingWorkload.check(incident)).contains(acknowledged - 1, acknowledged);
            }
            for (Path sealed : Disk.list(incidents)) {
                try (IncidentFile incident = IncidentFile.open(sealed)) {
                    assertThat(RingWorkload.check(incident)).contains(Integer.valueOf(Disk.name(sealed)));
                }
                Files.delete(sealed);
            }
        }
        assertThat(directory.resolve("stderr")).isEmptyFile();
    }

    @Test
    void aFullDiskIsAnExceptionAndTheRingGoesOn() throws Exception {
        Path small = Files.createDirectory(directory.resolve("small"));
        List<String> onSmallDisk = List.of(
                "unshare",
                "-Urm",
                "sh",
                "-c",
                "mount -t tmpfs -o size=16m none \"$0\" && exec \"$@\"",
                small.toString());
        assumeTrue(finish(start(onSmallDisk, List.of("true"))) == 0, "needs a private mount namespace");
        int status = finish(start(onSmallDisk, workload("fill", small.toString(), directory.toString())));
        assertThat(directory.resolve("stderr")).content().isEmpty();
        assertThat(status).isZero();
    }

    @Test
    void recoveryStopsAtADamagedFrame() throws IOException {
        try (Ring ring = Ring.open(directory.resolve("ring"), RingSamples.UNLIMITED)) {
            for (int i = 0; i < 3; i++) {
                RingWorkload.writeSegment(ring, directory);
            }
        }
        for (Path file : Disk.list(directory.resolve("ring/generation-0000000001/segments/0000000001_1/0000000000"))) {
            if (Disk.name(file).endsWith(Queues.DATA_SUFFIX)) {
                try (DataFile queue = DataFile.forWriting(file)) {
                    queue.write(500_000, new byte[64], 0, 64);
                }
            }
        }
        try (Ring ring = Ring.open(directory.resolve("ring"), RingSamples.UNLIMITED);
                IncidentFile incident = RingSamples.seal(ring, directory.resolve("recovered"))) {
            assertThat(RingWorkload.check(incident)).containsExactly(0);
        }
    }

    private int runAndKill(int segments, int delayMs) throws Exception {
        Process child = start(List.of(), workload("loop", directory.toString()));
        try (BufferedReader lines = child.inputReader(StandardCharsets.UTF_8)) {
            int acknowledged = -1;
            for (int i = 0; i < segments; i++) {
                acknowledged = Integer.parseInt(lines.readLine());
            }
            Thread.sleep(delayMs);
            // Unlike the Process, its handle leaves the pipe open.
            child.toHandle().destroyForcibly();
            return lines.lines().mapToInt(Integer::parseInt).max().orElse(acknowledged);
        } finally {
            child.destroyForcibly().waitFor();
        }
    }

    private List<String> workload(String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-Djava.io.tmpdir=" + directory,
                "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
                "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                "--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                RingWorkload.class.getName()));
        command.addAll(List.of(arguments));
        return command;
    }

    private Process start(List<String> wrapper, List<String> command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(wrapper.stream(), command.stream()).toList());
        builder.environment().remove("JAVA_TOOL_OPTIONS");
        return builder.redirectError(directory.resolve("stderr").toFile()).start();
    }

    private static int finish(Process child) throws InterruptedException {
        child.waitFor(120, TimeUnit.SECONDS);
        return child.destroyForcibly().waitFor();
    }
}
