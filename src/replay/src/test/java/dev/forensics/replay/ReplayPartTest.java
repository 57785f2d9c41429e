package dev.forensics.replay;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.SortedMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class ReplayPartTest {
    private static final long MIB = 1 << 20;
    private static final ReplayPart WHOLE = new ReplayPart(Integer.MIN_VALUE, Integer.MAX_VALUE);

    private static SortedMap<Integer, Long> segments(long... mebibytes) {
        SortedMap<Integer, Long> bytes = new TreeMap<>();
        Arrays.stream(mebibytes).forEach(size -> bytes.put(bytes.size(), size * MIB));
        return bytes;
    }

    @Test
    void partsHaveAboutTheSameWorkAndLeaveNoHole() {
        assertThat(ReplayPart.divide(segments(200, 50, 50, 50, 50, 100, 100), segment -> MIB, 1024 * MIB, 3, true))
                .containsExactly(
                        new ReplayPart(Integer.MIN_VALUE, 1),
                        new ReplayPart(1, 5),
                        new ReplayPart(5, Integer.MAX_VALUE));
    }

    @Test
    void aShortRecordingIsSplitOnlyOnDemand() {
        assertThat(ReplayPart.divide(segments(1, 1, 1), segment -> MIB, 1024 * MIB, 3, true))
                .containsExactly(WHOLE);
        assertThat(ReplayPart.divide(segments(1, 1, 1), segment -> MIB, 1024 * MIB, 3, false))
                .hasSize(3);
    }

    @Test
    void noPartBeginsWhereRestoringCostsMoreThanItSaves() {
        assertThat(ReplayPart.divide(segments(20, 20), segment -> 100 * MIB, 1024 * MIB, 2, true))
                .containsExactly(WHOLE);
        assertThat(ReplayPart.divide(segments(20, 20), segment -> 60 * MIB, 1024 * MIB, 2, true))
                .hasSize(2);
    }

    @Test
    void partsUseUpTheFreeMemory() {
        assertThat(ReplayPart.divide(segments(100, 100, 100, 100), segment -> 40 * MIB, 100 * MIB, 4, true))
                .hasSize(2);
    }
}
