package dev.forensics.debug.travel;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshotPaceTest {
    private long nowMs;
    private long faults = 1_000_000;

    /** The program writes 100 new pages a millisecond, until it has written all that it uses. */
    @ParameterizedTest
    @CsvSource({"0, 250", "1000, 250", "50000, 4000"})
    void waitsLongerTheMorePagesHadToBeCopied(long pagesInUse, long expectedMs) {
        SnapshotPace pace = new SnapshotPace(() -> TimeUnit.MILLISECONDS.toNanos(nowMs), () -> faults);
        for (int snapshot = 0; snapshot < 2; snapshot++) {
            pace.restart();
            long startMs = nowMs;
            for (long left = pagesInUse; !pace.isDue(); nowMs++) {
                faults += Math.min(100, left);
                left = Math.max(0, left - 100);
            }
            assertThat(nowMs - startMs).isEqualTo(expectedMs);
        }
    }
}
