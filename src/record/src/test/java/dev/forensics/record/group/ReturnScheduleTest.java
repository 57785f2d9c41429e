package dev.forensics.record.group;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReturnScheduleTest {
    private static final long MS = 1_000_000;
    private static final long SECOND = 1000 * MS;

    private long nowNs;
    private final ReturnSchedule schedule = new ReturnSchedule(0);

    /** Lets the time pass until a return is due, and says how long that was. */
    private long awaitReturn() {
        long startNs = nowNs;
        while (!schedule.isDue(nowNs, false)) {
            nowNs += MS;
        }
        return nowNs - startNs;
    }

    private long waitAfterWork(long workNs) {
        schedule.noteWork(workNs, nowNs);
        return awaitReturn();
    }

    @Test
    void failedAttemptsBackOffUntilExactnessLasts() {
        Stream<Long> waits = Stream.generate(() -> {
            schedule.noteFailure(nowNs);
            return awaitReturn() / MS;
        });
        assertThat(waits.limit(6)).containsExactly(20L, 160L, 1280L, 10_240L, 30_000L, 30_000L);
        schedule.noteLeaving(450 * MS, nowNs);
        assertThat(awaitReturn()).isEqualTo(30 * SECOND / 8);
    }

    @Test
    void aFewCostlyReturnsComeAtOnceAndMoreGetATenthOfTheTime() {
        assertThat(Stream.generate(() -> waitAfterWork(SECOND) / SECOND).limit(6))
                .containsExactly(0L, 0L, 0L, 10L, 10L, 10L);
        nowNs += 20 * SECOND;
        assertThat(Stream.generate(() -> waitAfterWork(SECOND) / SECOND).limit(3))
                .containsExactly(0L, 0L, 10L);
    }

    @Test
    void noWorkHoldsAReturnForMoreThanTenSeconds() {
        assertThat(waitAfterWork(100 * SECOND)).isEqualTo(10 * SECOND);
    }

    @Test
    void inPlaceOfAPeriodicCheckpointOnlyTheWorkDoesNotCount() {
        schedule.noteWork(100 * SECOND, nowNs);
        assertThat(schedule.isDue(nowNs, true)).isTrue();
        schedule.noteFailure(nowNs);
        assertThat(schedule.isDue(nowNs, true)).isFalse();
    }

    @Test
    void aGroupThatOutranTheCopyWaitsAHundredTimesAsLongUpToAMinute() {
        schedule.noteOutrun(200 * MS, nowNs);
        assertThat(awaitReturn()).isEqualTo(20 * SECOND);
        schedule.noteOutrun(5 * SECOND, nowNs);
        assertThat(awaitReturn()).isEqualTo(60 * SECOND);
    }

    @Test
    void theLatestRuleWins() {
        schedule.noteBusyCopy(125_000_000, nowNs);
        schedule.noteFailure(nowNs);
        assertThat(awaitReturn()).isEqualTo(4 * SECOND);
    }

    @Test
    void aLoadThatEasesEndsEveryWait() {
        schedule.noteFailure(nowNs);
        schedule.noteWork(100 * SECOND, nowNs);
        schedule.noteOutrun(SECOND, nowNs);
        schedule.noteBusyCopy(1L << 30, nowNs);
        schedule.noteEasing(nowNs);
        assertThat(awaitReturn()).isZero();
        schedule.noteFailure(nowNs);
        assertThat(awaitReturn()).isEqualTo(20 * MS);
    }
}
