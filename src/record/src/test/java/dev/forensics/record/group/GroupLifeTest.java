package dev.forensics.record.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.trace.manifest.Manifest.Gap;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class GroupLifeTest {
    private static final long MS = 1_000_000;

    private final GroupLife life = new GroupLife(new GroupState.Exact(true), 0);

    private static Gap gap(String cause, long startNs, long endNs) {
        return new Gap(1, List.of(7), cause, startNs, endNs);
    }

    private void assertNextAttemptAt(long timeNs) {
        assertThat(life.mayAttemptCheckpoint(timeNs - 1)).isFalse();
        assertThat(life.mayAttemptCheckpoint(timeNs)).isTrue();
    }

    static Stream<GroupState> firstStates() {
        return Stream.of(new GroupState.Attaching(0), new GroupState.Starting(), new GroupState.Exact(true));
    }

    @ParameterizedTest
    @MethodSource("firstStates")
    void aCheckpointMakesAnyGroupExactAndEndsNoGap(GroupState first) {
        GroupLife young = new GroupLife(first, 0);
        young.requireCheckpoint(CheckpointReason.EXEC);
        young.beginCheckpoint();
        assertThat(young.completeCheckpoint(false, 5)).isEmpty();
        assertThat(young.isContinuous()).isTrue();
        assertThat(young.isCheckpointing() || young.isCheckpointRequired()).isFalse();
    }

    @ParameterizedTest
    @MethodSource("firstStates")
    void aGapBeginsOnceAndLastsUntilACheckpoint(GroupState first) {
        GroupLife young = new GroupLife(first, 0);
        young.beginCheckpoint();
        assertThat(young.interrupt(gap("storage", 10, 0))).isTrue();
        assertThat(young.isCheckpointing() || young.isLive()).isFalse();
        assertThat(young.interrupt(gap("buffer_full", 20, 0))).isFalse();
        young.requireCheckpoint(CheckpointReason.FINAL);
        assertThat(young.checkpointReason()).isEqualTo(CheckpointReason.RESUMED);
        assertThat(young.completeCheckpoint(false, 30)).contains(gap("storage", 10, 30));
    }

    @Test
    void onlyAnOpenGapIsRelabelled() {
        assertThat(life.relabelGap("arena_damaged")).isEmpty();
        life.interrupt(gap("token_stuck", 10, 0));
        life.relabelGap("arena_damaged");
        assertThat(life.gap()).contains(gap("arena_damaged", 10, 0));
    }

    @Test
    void attemptsBackOffUntilTheRecordingLastsFromOneCheckpointToTheNext() {
        life.interrupt(gap("buffer_full", 0, 0));
        assertNextAttemptAt(20 * MS);
        life.completeCheckpoint(false, 0);
        life.interrupt(gap("buffer_full", 0, 0));
        assertNextAttemptAt(40 * MS);
        for (int i = 0; i < 100; i++) {
            life.interrupt(gap("buffer_full", 0, 0));
        }
        assertNextAttemptAt(30_000 * MS);
        life.completeCheckpoint(false, 0);
        life.completeCheckpoint(true, 0);
        life.interrupt(gap("buffer_full", 0, 0));
        assertNextAttemptAt(20 * MS);
    }

    @Test
    void aGroupOutOfStepStaysLiveAndNoOtherBecomesSo() {
        life.fallOutOfStep();
        assertThat(life.isLive()).isTrue();
        assertThat(life.isContinuous()).isFalse();
        life.interrupt(gap("storage", 0, 0));
        life.fallOutOfStep();
        assertThat(life.isLive()).isFalse();
    }

    @Test
    void aMergedGroupHasNoMoreGaps() {
        life.beginCheckpoint();
        life.merge(3);
        assertThat(life.isCheckpointing()).isFalse();
        assertThat(life.interrupt(gap("storage", 10, 0))).isFalse();
        assertThat(life.state()).isEqualTo(new GroupState.Merged(3));
    }

    @Test
    void reasonsKeepTheNamesThatIncidentsHave() {
        assertThat(Arrays.stream(CheckpointReason.values()).map(CheckpointReason::label))
                .contains("periodic", "attach", "exec", "fork", "resumed", "final", "shared-memory", "unknown-call");
    }
}
