package dev.forensics.trace.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.trace.manifest.Manifest.Stretch;
import java.util.List;
import org.junit.jupiter.api.Test;

class StretchesTest {
    private static final long RING_START_NS = 100;
    private static final Stretch OLD = new Stretch(1, Stretch.EXACT, List.of(7), "exec", 10, 150, 0);

    private static List<Stretch> whatIsLeft(Stretch stretch, long checkpointNs, boolean observed) {
        CheckpointInfo checkpoint = new CheckpointInfo(1, 1, checkpointNs, "periodic", 0, List.of(), observed, 0, 0);
        return Stretches.afterEviction(stretch, List.of(checkpoint), RING_START_NS)
                .toList();
    }

    @Test
    void anExactStretchWhoseStartIsEvictedBeginsAtACheckpointOfItsOwn() {
        assertThat(whatIsLeft(OLD, 120, false)).containsExactly(OLD.during(120, 150));
        assertThat(whatIsLeft(OLD, 120, true)).isEmpty();
        assertThat(whatIsLeft(OLD, 160, false)).isEmpty();
    }

    @Test
    void oneThatBeganInTheRingStaysWhole() {
        assertThat(whatIsLeft(OLD.during(110, 150), 120, false)).containsExactly(OLD.during(110, 150));
    }
}
