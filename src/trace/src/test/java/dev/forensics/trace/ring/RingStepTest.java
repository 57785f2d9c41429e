package dev.forensics.trace.ring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Errno;
import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.ring.queue.Queues;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A kill before, and a failure of, every call with which a ring opens, appends, folds, evicts and seals. */
class RingStepTest {
    private static final RingLimits LIMITS = new RingLimits(1, Long.MAX_VALUE, Long.MAX_VALUE);
    private static final int SEGMENTS = 3;
    private static final int FILE_BYTES = 5000;
    /** More than one fragment of a queue. */
    private static final int EVENT_BYTES = Queues.FRAGMENT_BYTES + 1000;

    @TempDir
    Path directory;

    /** The segments whose last write has returned. */
    private final List<Integer> stored = new CopyOnWriteArrayList<>();

    private volatile boolean isSealed;

    @BeforeEach
    void prepare() throws IOException {
        for (int segment = 0; segment <= SEGMENTS + 1; segment++) {
            Files.write(directory.resolve("source" + segment), RingSamples.noise(segment, FILE_BYTES));
        }
        // The libraries unpack themselves and start their threads here, outside the steps.
        live(Files.createDirectory(directory.resolve("first")));
    }

    /** What a killed process leaves is what its files held at that moment, so a copy of them stands for a kill. */
    @Test
    void aKillAtAnyStepLosesNothingAndShowsNothingPartial() throws Exception {
        Path home = Files.createDirectory(directory.resolve("home"));
        Set<String> calls = new TreeSet<>();
        reset();
        int steps = SyscallSteps.run(() -> live(home), (step, call) -> {
            Path copy = directory.resolve("copy");
            copyTree(home, copy);
            checkRestart(copy, "a kill before step " + step + ", " + call);
            calls.add(call);
            return 0;
        });

        assertThat(steps).isGreaterThan(70);
        assertThat(calls).contains("write", "fallocate", "rename", "unlink", "rmdir", "fsync");
    }

    @Test
    void aFailureOfAnyStepIsAClearErrorAndLosesNothing() throws Exception {
        int refusals = 0;
        int steps =
                SyscallSteps.run(() -> live(Files.createDirectory(directory.resolve("counted"))), (step, call) -> 0);
        for (int step = 0; step < steps; step++) {
            int failing = step;
            Path home = Files.createDirectory(directory.resolve("home"));
            List<String> errors = new ArrayList<>();
            reset();
            SyscallSteps.run(() -> errors.addAll(live(home)), (now, call) -> now == failing ? Errno.ENOSPC : 0);

            assertThat(errors).as("step %d", step).allMatch(error -> error.startsWith("cannot "));
            checkRestart(home, "a failure of step " + step + ": " + errors);
            refusals += errors.size();
        }
        assertThat(refusals).isGreaterThan(steps / 2);
    }

    private void reset() {
        stored.clear();
        isSealed = false;
    }

    /** Goes on after a failure, as a recorder does. Returns the errors. */
    private List<String> live(Path home) {
        List<String> errors = new ArrayList<>();
        attempt(errors, () -> {
            try (Ring ring = Ring.open(home.resolve("ring"), LIMITS)) {
                for (int count = 0; count < SEGMENTS; count++) {
                    attempt(errors, () -> {
                        int segment = writeSegment(ring);
                        stored.add(segment);
                        ring.evict(segment, segment);
                    });
                }
                try (RingSnapshot snapshot = ring.snapshot()) {
                    snapshot.writeIncident(home.resolve("incident"), RingSamples.MANIFEST);
                    isSealed = true;
                }
            }
        });
        return errors;
    }

    private static void attempt(List<String> errors, Runnable work) {
        try {
            work.run();
        } catch (ForensicsException e) {
            errors.add(String.valueOf(e.getMessage()));
        }
    }

    /** Each segment replaces page 0 and adds a page of its own, so the base image matters. */
    private int writeSegment(Ring ring) {
        int segment = ring.nextSegment();
        ring.beginSegment(segment, segment);
        byte[] pages = new byte[2 * RingSamples.PAGE];
        Binary.wrap(pages).putLong(0, segment).putLong(RingSamples.PAGE, segment);
        ring.appendPages(segment, 1, new long[] {0, pageOf(segment)}, pages);
        try (FileChannel source = FileChannel.open(directory.resolve("source" + segment))) {
            ring.addFile(segment, segment, source, 0, FILE_BYTES);
        } catch (IOException e) {
            throw new AssertionError(e);
        }
        ring.append(segment, ChunkKind.EVENTS, 1, RingSamples.noise(segment, EVENT_BYTES));
        return segment;
    }

    private static long pageOf(int segment) {
        return (segment + 1L) * RingSamples.PAGE;
    }

    /** Deletes {@code home} afterwards. */
    private void checkRestart(Path home, String after) throws IOException {
        Path incident = home.resolve("incident");
        assertThat(Disk.list(home)).as(after).map(Disk::name).isSubsetOf("ring", "incident");
        if (isSealed || Files.exists(incident)) {
            try (IncidentFile sealed = IncidentFile.open(incident)) {
                sealed.verify();
                check(sealed, after);
            }
        }
        try (Ring ring = Ring.open(home.resolve("ring"), LIMITS)) {
            int next = writeSegment(ring);
            try (IncidentFile recovered = RingSamples.seal(ring, home.resolve("recovered"))) {
                assertThat(check(recovered, after))
                        .as(after)
                        .contains(next)
                        .containsAll(stored.subList(Math.max(0, stored.size() - 1), stored.size()));
            }
        }
        Disk.deleteTree(home);
    }

    /** Returns the segments whose events are there. */
    private List<Integer> check(IncidentFile incident, String after) {
        List<Integer> complete = new ArrayList<>();
        for (ChunkRef chunk : incident.chunks()) {
            int segment = chunk.segment();
            if (chunk.kind() == ChunkKind.EVENTS) {
                assertThat(Arrays.mismatch(incident.read(chunk), RingSamples.noise(segment, EVENT_BYTES)))
                        .as(after)
                        .isNegative();
                assertThat(RingSamples.content(incident.file(segment)))
                        .as(after)
                        .isEqualTo(RingSamples.noise(segment, FILE_BYTES));
                Map<Long, Long> stamps = RingSamples.stamps(incident.pages(1, chunk.index()), RingSamples.EVERYTHING);
                assertThat(stamps).as(after).containsEntry(0L, (long) segment);
                stored.stream()
                        .filter(earlier -> earlier <= segment)
                        .forEach(
                                earlier -> assertThat(stamps).as(after).containsEntry(pageOf(earlier), (long) earlier));
                complete.add(segment);
            }
        }
        return complete;
    }

    private static void copyTree(Path from, Path to) throws IOException {
        Files.copy(from, to);
        if (Files.isDirectory(from)) {
            for (Path entry : Disk.list(from)) {
                copyTree(entry, to.resolve(Disk.name(entry)));
            }
        }
    }
}
