package dev.forensics.cli.output;

import dev.forensics.linux.SafeText;
import java.nio.charset.StandardCharsets;

/** Lines for stdout that may come by the million, when a write for each would cost more than making it. */
public final class LineBuffer implements AutoCloseable {
    private static final int MOST_CHARACTERS = 1 << 15;
    private static final long LONGEST_WAIT_NS = 50_000_000;

    private final boolean isTerminal = Terminal.isTerminal(Terminal.STDOUT);
    private final StringBuilder pending = new StringBuilder();
    private long lastWriteNs = System.nanoTime();

    /** As {@link Terminal#print} does, but into a pipe or a file perhaps only with a later line. */
    public void print(String line) {
        pending.append(SafeText.escape(line)).append('\n');
        if (isTerminal || pending.length() >= MOST_CHARACTERS || System.nanoTime() - lastWriteNs > LONGEST_WAIT_NS) {
            flush();
        }
    }

    private void flush() {
        byte[] bytes = pending.toString().getBytes(StandardCharsets.UTF_8);
        pending.setLength(0);
        StandardStream.OUT.write(bytes);
        lastWriteNs = System.nanoTime();
    }

    @Override
    public void close() {
        flush();
    }
}
