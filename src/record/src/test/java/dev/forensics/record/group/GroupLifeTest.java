package dev.forensics.record.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.ObserveReason;
import dev.forensics.trace.manifest.Manifest.Gap;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class GroupLifeTest {
    private static final long MS = 1_000_000;

    private static final GroupState EXACT = new GroupState.Exact(true);

    private long nowNs;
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
        assertThat(young.completeCheckpoint(EXACT, 5)).isEmpty();
        assertThat(young.isContinuous()).isTrue();
        assertThat(young.isCheckpointing() || young.isCheckpointRequired()).isFalse();
    }

    @ParameterizedTest
    @MethodSource("firstStates")
    void aGapBeginsOnceAndLastsUntilACheckpoint(GroupState first) {
        GroupLife young = new GroupLife(first, 0);
        young.beginCheckpoint();
        assertThat(young.interrupt(gap("storage", 10, 0))).isTrue();
        assertThat(young.isCheckpointing() || young.isExact()).isFalse();
        assertThat(young.interrupt(gap("recorder_error", 20, 0))).isFalse();
        young.requireCheckpoint(CheckpointReason.FINAL);
        assertThat(young.checkpointReason(true)).isEqualTo(CheckpointReason.RESUMED);
        assertThat(young.completeCheckpoint(EXACT, 30)).contains(gap("storage", 10, 30));
    }

    @Test
    void onlyAnOpenGapIsRelabelled() {
        assertThat(life.relabelGap("arena_damaged")).isEmpty();
        life.interrupt(gap("storage", 10, 0));
        life.relabelGap("arena_damaged");
        assertThat(life.gap()).contains(gap("arena_damaged", 10, 0));
    }

    @Test
    void attemptsBackOffUntilTheRecordingLastsFromOneCheckpointToTheNext() {
        life.interrupt(gap("recorder_error", 0, 0));
        assertNextAttemptAt(20 * MS);
        life.completeCheckpoint(EXACT, 0);
        life.noteStored();
        life.interrupt(gap("recorder_error", 0, 0));
        assertNextAttemptAt(40 * MS);
        for (int i = 0; i < 100; i++) {
            life.interrupt(gap("recorder_error", 0, 0));
        }
        assertNextAttemptAt(30_000 * MS);
        life.completeCheckpoint(EXACT, 0);
        life.completeCheckpoint(EXACT, 0);
        life.noteStored();
        life.interrupt(gap("recorder_error", 40_000 * MS, 0));
        assertNextAttemptAt(40_020 * MS);
    }

    @Test
    void attemptsBackOffWhileNothingIsStoredAfterTheirPauses() {
        for (long waitMs : List.of(20L, 40L, 80L)) {
            life.completeCheckpoint(new GroupState.Observed(ObserveReason.LONG_PAUSE), 0);
            life.beginCheckpoint();
            life.observe(ObserveReason.RECORDER_ERROR, 0);
            assertNextAttemptAt(waitMs * MS);
        }
    }

    /** How long the group stays observed after it has been exact for so long. */
    private long holdAfter(long exactNs) {
        life.completeCheckpoint(EXACT, nowNs);
        long leftNs = nowNs + exactNs;
        assertThat(life.observe(ObserveReason.TOKEN_BUDGET, leftNs)).isTrue();
        for (nowNs = leftNs; !life.returns.isDue(nowNs, false); ) {
            nowNs += MS;
        }
        return nowNs - leftNs;
    }

    @Test
    void returnsAreQuickAfterBurstsAndBackOffOnlyWhileTheyKeepFailing() {
        assertThat(Stream.generate(() -> holdAfter(700 * MS)).limit(20)).containsOnly(20 * MS);
        assertThat(Stream.generate(() -> holdAfter(30 * MS)).limit(20))
                .isSorted()
                .startsWith(160 * MS, 1280 * MS)
                .endsWith(30_000 * MS);
        assertThat(holdAfter(5000 * MS)).isEqualTo(20 * MS);
    }

    @Test
    void anObservedGroupKeepsItsFirstReasonAndItsCheckpointsAreNotPutOff() {
        life.observe(ObserveReason.TOKEN_STUCK, 0);
        assertThat(life.observe(ObserveReason.UNSUPPORTED, 1)).isFalse();
        assertThat(life.mayAttemptCheckpoint(1)).isTrue();
        assertThat(life.checkpointReason(false)).isEqualTo(CheckpointReason.PERIODIC);
        assertThat(life.checkpointReason(true)).isEqualTo(CheckpointReason.RESUMED);
        life.completeCheckpoint(new GroupState.Observed(ObserveReason.TOKEN_BUDGET), 2);
        assertThat(life.state()).isEqualTo(new GroupState.Observed(ObserveReason.TOKEN_STUCK));
    }

    @Test
    void aGroupOutOfStepStaysLiveAndNoOtherBecomesSo() {
        life.fallOutOfStep();
        assertThat(life.isExact()).isTrue();
        assertThat(life.isContinuous()).isFalse();
        life.interrupt(gap("storage", 0, 0));
        life.fallOutOfStep();
        assertThat(life.isExact()).isFalse();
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
