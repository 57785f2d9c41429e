package dev.forensics.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.Capabilities;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.Checkpoint.SharedImage;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Three mappings of 64 GiB each: reading their holes even once would take minutes. */
@Timeout(60)
class SparseMappingTest {
    private static final int SYS_ADMIN = 21;
    private static final int CHECKPOINT_RESTORE = 40;
    private static final long BYTES = 64L << 30;

    @TempDir
    Path directory;

    private Recorded start() throws IOException {
        List<String> command =
                List.of(TestPrograms.build("memory/sparse_shared.c").toString(), String.valueOf(BYTES >> 20));
        return new Recorded(directory, Recorded.whole(), command, "MIDPOINT=1");
    }

    @Test
    void onlyWhatIsTouchedIsRecordedReplayedAndCopied() throws IOException {
        assumeTrue(Capabilities.has(SYS_ADMIN), "needs CAP_SYS_ADMIN");
        try (Recorded run = start()) {
            assertThat(run.awaitEnd()).as(run::stderr).isZero();
            run.seal();

            Replayed replayed = Replayed.of(run.incident()).assertFaithful();
            assertThat(replayed.stdout()).isEqualTo("sce sce\n");
            assertThat(replayed.result().checkpointsVerified()).isGreaterThan(1);
            travel(run.incident());
            assertStrayWriteToHoleIsFound(run.incident());
        }
    }

    private static void travel(Path incident) {
        try (IncidentFile file = IncidentFile.open(incident);
                Timeline timeline = Timeline.open(file, 0)) {
            for (int back = 0; back < 3; back++) {
                timeline.seekEvent(timeline.lastEvent() - back);
                List<Mapping> shared = timeline.mappings().stream()
                        .filter(mapping -> mapping.kind() == Mapping.Kind.SHARED)
                        .toList();
                assertThat(shared).isNotEmpty().allSatisfy(mapping -> {
                    assertThat(timeline.read(mapping.end() - 1, 1)).containsExactly('e');
                    assertThat(timeline.dataPages(mapping).byteCount()).isBetween(1L, 8L << 20);
                });
            }
        }
    }

    /** The checkpoints are made to forget a page, which then counts as a hole. */
    private void assertStrayWriteToHoleIsFound(Path incident) {
        Path altered = directory.resolve("altered.incident");
        IncidentFile.rewrite(incident, altered, new IncidentFile.Editor() {
            @Override
            public byte[] chunk(ChunkRef chunk, byte[] payload) {
                return chunk.kind() == ChunkKind.CHECKPOINT ? withoutUpperHalves(payload) : payload;
            }
        });

        assertThat(Replayed.of(altered).result().divergences().get(0).detail()).contains("holds 0x63, but held 0x00");
    }

    private static byte[] withoutUpperHalves(byte[] payload) {
        Checkpoint whole = Checkpoint.decode(payload);
        List<SharedImage> halves = whole.sharedObjects().stream()
                .map(object -> new SharedImage(object.id(), object.storedPages().within(0, BYTES / 2)))
                .toList();
        return new Checkpoint(whole.id(), whole.timeNs(), whole.continuous(), whole.processes(), halves).encode();
    }

    @Test
    void aRecorderThatCannotFindTheHolesObservesAndLeavesThemAlone() throws Exception {
        assumeTrue(ProcFiles.availableMemoryBytes() < 4 * BYTES, "this machine could fill the holes");
        Capabilities.without(1L << SYS_ADMIN | 1L << CHECKPOINT_RESTORE, () -> {
            try (Recorded run = start().allowObserving()) {
                assertThat(run.awaitEnd()).as(run::stderr).isZero();
                assertThat(run.seal().stretches())
                        .anyMatch(stretch -> stretch.reason().equals("long_pause"));
                return Replayed.of(run.incident()).assertExactStretchesFaithful();
            }
        });
    }
}
