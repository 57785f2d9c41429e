package dev.forensics.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.WeakReference;
import org.junit.jupiter.api.Test;

class ScratchTest {
    private static WeakReference<Scratch> closedOne() {
        try (Scratch scratch = Scratch.untilExit("test")) {
            return new WeakReference<>(scratch);
        }
    }

    @Test
    void noShutdownHookHoldsAClosedOne() {
        WeakReference<Scratch> closed = closedOne();
        for (int i = 0; i < 10 && closed.get() != null; i++) {
            System.gc();
        }
        assertThat(closed.get()).isNull();
    }
}
