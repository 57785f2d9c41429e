package dev.forensics.replay;

import java.io.OutputStream;
import java.util.function.Consumer;

/**
 * What to replay, and where its output goes.
 *
 * @param pid one process, with those that it shares memory with or descends from; zero for all
 * @param fromCheckpoint counting from one, as {@code info} lists them; zero for the start of the window
 */
public record ReplayOptions(
        int pid, int fromCheckpoint, OutputStream stdout, OutputStream stderr, Consumer<String> warnings) {
    /** Everything, with the output dropped. */
    public static ReplayOptions quiet() {
        return new ReplayOptions(0, 0, OutputStream.nullOutputStream(), OutputStream.nullOutputStream(), warning -> {});
    }
}
