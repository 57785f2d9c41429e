package dev.forensics.daemon.host;

import dev.forensics.linux.SafeText;
import dev.forensics.linux.sys.FileStatus;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** One line a message on stderr. The journal gets a priority in place of the time, which it keeps itself. */
public final class Log {
    private static final boolean IS_JOURNAL = FileStatus.ofDescriptor(2)
            .map(stderr -> (stderr.device() + ":" + stderr.inode()).equals(System.getenv("JOURNAL_STREAM")))
            .orElse(false);

    private static final int MOST_WAITING = 1000;
    private static final Executor LATER = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MOST_WAITING),
            Background.threads("log"),
            new ThreadPoolExecutor.DiscardPolicy());

    private Log() {}

    public static void info(String text) {
        write(6, "", text);
    }

    public static void warning(String text) {
        write(4, "warning: ", text);
    }

    /** For a thread that a full log pipe must not hold. */
    public static void warningLater(String text) {
        LATER.execute(() -> warning(text));
    }

    public static void error(String text) {
        write(3, "error: ", text);
    }

    private static void write(int priority, String label, String text) {
        String prefix = IS_JOURNAL ? "<" + priority + ">" : Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + label;
        System.err.println(prefix + SafeText.escape(text));
    }
}
