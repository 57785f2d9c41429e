package dev.forensics.daemon.host;

import dev.forensics.linux.SafeText;
import dev.forensics.linux.sys.FileStatus;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** One line a message on stderr. The journal gets a priority in place of the time, which it keeps itself. */
public final class Log {
    private static final boolean IS_JOURNAL = FileStatus.ofDescriptor(2)
            .map(stderr -> (stderr.device() + ":" + stderr.inode()).equals(System.getenv("JOURNAL_STREAM")))
            .orElse(false);

    private Log() {}

    public static void info(String text) {
        write(6, "", text);
    }

    public static void warning(String text) {
        write(4, "warning: ", text);
    }

    public static void error(String text) {
        write(3, "error: ", text);
    }

    private static void write(int priority, String label, String text) {
        String prefix = IS_JOURNAL ? "<" + priority + ">" : Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + label;
        System.err.println(prefix + SafeText.escape(text));
    }
}
