package dev.forensics.cli.output;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.log.LogLevels;
import java.util.List;
import java.util.Locale;
import org.slf4j.event.Level;

/** The log's output in a command: stderr, with the seconds since the start, and only if FORENSICS_LOG asks for it. */
public final class CommandLog implements Log.Output {
    private final long startNs = System.nanoTime();

    private CommandLog() {}

    public static void startIfWanted() {
        String levels = System.getenv("FORENSICS_LOG");
        if (levels == null || levels.isEmpty()) {
            return;
        }
        try {
            Log.setLevels(LogLevels.parse(levels));
        } catch (ForensicsException e) {
            throw new ForensicsException("FORENSICS_LOG: " + e.getMessage(), e);
        }
        Log.setOutput(new CommandLog());
    }

    @Override
    public synchronized void write(Level level, String source, List<String> lines) {
        String prefix = String.format(
                Locale.ROOT, "%.3f %s: %s: ", (System.nanoTime() - startNs) / 1e9, LogLevels.nameOf(level), source);
        lines.forEach(line -> Terminal.say(prefix + line));
    }
}
