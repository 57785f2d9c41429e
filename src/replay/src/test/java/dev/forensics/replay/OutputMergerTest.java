package dev.forensics.replay;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class OutputMergerTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final ReplayOptions options = new ReplayOptions(0, 0, out, err, warning -> {});

    private static void add(OutputMerger merger, long sequence, int stream, String text) {
        merger.add(sequence, stream, text.getBytes(StandardCharsets.UTF_8));
    }

    @Test
    void writesComeOutInTheOrderInWhichTheyBegan() {
        try (OutputMerger merger = new OutputMerger(options, false)) {
            add(merger, 3, 1, "c");
            add(merger, 2, 2, "error");
            merger.sourceSettled();
            add(merger, 1, 1, "a");
            add(merger, 1, 1, "b");
            merger.flush();
        }

        assertThat(out.toString(StandardCharsets.UTF_8)).isEqualTo("abc");
        assertThat(err.toString(StandardCharsets.UTF_8)).isEqualTo("error");
    }

    @Test
    void theOnlySourceIsPrintedWheneverItHasSettled() {
        try (OutputMerger merger = new OutputMerger(options, true)) {
            add(merger, 1, 1, "first ");
            assertThat(out.size()).isZero();
            merger.sourceSettled();
            assertThat(out.toString(StandardCharsets.UTF_8)).isEqualTo("first ");
            add(merger, 2, 1, "second");
            merger.sourceSettled();
        }

        assertThat(out.toString(StandardCharsets.UTF_8)).isEqualTo("first second");
    }
}
