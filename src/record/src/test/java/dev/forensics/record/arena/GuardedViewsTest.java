package dev.forensics.record.arena;

import static dev.forensics.linux.sys.Kernel.PROT_EXEC;
import static dev.forensics.linux.sys.Kernel.PROT_READ;
import static dev.forensics.linux.sys.Kernel.PROT_WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.MapsEntry;
import java.util.List;
import org.junit.jupiter.api.Test;

class GuardedViewsTest {
    private static final int OPEN = PROT_READ | PROT_WRITE;

    private static MapsEntry shared(long start, long end, int protection) {
        return new MapsEntry(start, end, protection, true, start - 0x10000, 1, 7, "/dev/zero (deleted)");
    }

    private static MapsEntry anonymous(long start, long end) {
        return new MapsEntry(start, end, PROT_READ, false, 0, 0, 0, "");
    }

    @Test
    void closedPagesAndAMirrorThatHasMergedWithItsNeighbourAreHidden() {
        List<MapsEntry> seen = List.of(
                anonymous(0xf000, 0x11000),
                shared(0x11000, 0x12000, 0),
                shared(0x12000, 0x14000, PROT_READ),
                anonymous(0x20000, 0x21000));

        assertThat(GuardedViews.hideGuard(seen, List.of(new GuardedViews.View(0x10000, 0x14000, OPEN))))
                .containsExactly(anonymous(0xf000, 0x10000), shared(0x10000, 0x14000, OPEN), seen.get(3));
    }

    @Test
    void whatLiesBetweenViewsStaysAndViewsThatAreMadeUpAreIgnored() {
        List<MapsEntry> seen = List.of(
                shared(0x10000, 0x11000, PROT_READ),
                anonymous(0x11000, 0x15000),
                shared(0x15000, 0x16000, 0),
                anonymous(0x20000, 0x21000));
        List<GuardedViews.View> views = List.of(
                new GuardedViews.View(0x10000, 0x12000, OPEN),
                new GuardedViews.View(0x10000, 0x16000, OPEN),
                new GuardedViews.View(0x14000, 0x16000, OPEN),
                new GuardedViews.View(0x20000, 0x21000, OPEN),
                new GuardedViews.View(0x30000, -1, OPEN));

        assertThat(GuardedViews.hideGuard(seen, views))
                .containsExactly(
                        shared(0x10000, 0x12000, OPEN),
                        seen.get(1).within(0x12000, 0x14000),
                        shared(0x14000, 0x16000, OPEN),
                        seen.get(3));
    }

    @Test
    void codeAndHugeObjectsAreNotGuarded() {
        assertThat(GuardedViews.canGuard(List.of(shared(0x10000, 0x14000, OPEN))))
                .isTrue();
        assertThat(GuardedViews.canGuard(List.of(shared(0x10000, 0x14000, OPEN | PROT_EXEC))))
                .isFalse();
        assertThat(GuardedViews.canGuard(List.of(shared(0x10000, 17L << 30, OPEN))))
                .isFalse();
    }
}
