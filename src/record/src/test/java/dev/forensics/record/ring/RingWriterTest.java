package dev.forensics.record.ring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.trace.ring.RingLimits;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RingWriterTest {
    private static final int MIB = 1 << 20;

    @TempDir
    Path directory;

    private RingWriter open(String name) {
        return new RingWriter(name, directory.resolve(name), new RingLimits(Long.MAX_VALUE, MIB, MIB), false);
    }

    @Test
    void aWriteThatRunsOutOfMemoryIsAFailureAndNothingFollowsTheHole() {
        try (RingWriter writer = open("a")) {
            AtomicBoolean hasFollowed = new AtomicBoolean();
            writer.submit(0, ring -> {
                throw new OutOfMemoryError("Java heap space");
            });
            writer.submit(0, ring -> hasFollowed.set(true));
            writer.query(ring -> true).join();
            assertThat(writer.failure()).contains("out of memory");
            assertThat(hasFollowed).isFalse();

            writer.recover(false);
            writer.submit(0, ring -> hasFollowed.set(true));
            writer.query(ring -> true).join();
            assertThat(hasFollowed).isTrue();
        }
    }

    @Test
    void theQueuesOfAllServicesShareOneBoundAndLeaveRoomForAQuietOne() {
        List<RingWriter> writers =
                IntStream.range(0, 4).mapToObj(index -> open("s" + index)).toList();
        CompletableFuture<Boolean> disk = new CompletableFuture<>();
        try {
            int queued = 0;
            for (RingWriter flooded : writers.subList(1, writers.size())) {
                for (; flooded.canTake(4 * MIB + 4096); queued++) {
                    flooded.submit(MIB, ring -> disk.join());
                }
            }
            assertThat(queued).isBetween(40, 64);
            writers.get(0).submit(MIB / 4, ring -> {});
            assertThat(writers).allMatch(writer -> writer.failure() == null);
        } finally {
            disk.complete(true);
            writers.forEach(RingWriter::close);
        }
        assertThat(QueueBudget.OF_THIS_HEAP.new Share().room()).isGreaterThan(40 * MIB);
    }
}
