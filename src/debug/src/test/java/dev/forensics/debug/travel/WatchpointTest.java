package dev.forensics.debug.travel;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class WatchpointTest {
    @Test
    void unalignedBytesAreCoveredExactly() {
        assertThat(new Watchpoint(0x1003, 14).pieces())
                .containsExactly(
                        new Watchpoint(0x1003, 1),
                        new Watchpoint(0x1004, 4),
                        new Watchpoint(0x1008, 8),
                        new Watchpoint(0x1010, 1));
    }

    @Test
    void allPiecesShareTheDebugRegisters() {
        assertThat(Watchpoint.fit(List.of(new Watchpoint(0x1000, 32)))).isTrue();
        assertThat(Watchpoint.fit(List.of(new Watchpoint(0x1001, 32)))).isFalse();
        assertThat(Watchpoint.fit(List.of(new Watchpoint(0x1003, 14), new Watchpoint(0x2000, 1))))
                .isFalse();
    }

    @Test
    void theKernelsMemoryCannotBeWatched() {
        assertThat(Watchpoint.fit(List.of(new Watchpoint(-4096, 8)))).isFalse();
    }
}
