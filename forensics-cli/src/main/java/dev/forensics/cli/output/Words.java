package dev.forensics.cli.output;

import dev.forensics.linux.Units;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Collection;
import java.util.Locale;
import java.util.stream.Collectors;

/** Numbers and causes as parts of a sentence. */
public final class Words {
    private Words() {}

    public static String count(long number, String noun) {
        String plural = noun.endsWith("s") || noun.endsWith("ch") ? noun + "es" : noun + "s";
        return String.format(Locale.ROOT, "%,d %s", number, number == 1 ? noun : plural);
    }

    /** Rounded to microseconds. */
    public static double toSeconds(long nanos) {
        return rounded(nanos / 1e9);
    }

    public static double rounded(double seconds) {
        return Math.round(seconds * 1e6) / 1e6;
    }

    public static String seconds(double seconds) {
        return Units.formatDuration(Duration.ofNanos(Math.round(seconds * 1e9)));
    }

    public static String joined(Collection<?> items) {
        return items.stream().map(String::valueOf).collect(Collectors.joining(" "));
    }

    /** As a shell must be given it. */
    public static String quoted(String word) {
        return word.matches("[\\w./:=@%+,-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    public static String reason(IOException failure) {
        if (failure instanceof AccessDeniedException) {
            return "permission denied";
        } else if (failure instanceof NoSuchFileException) {
            return "no such file or directory";
        }
        String reason = failure instanceof FileSystemException file ? file.getReason() : failure.getMessage();
        return reason == null || reason.isEmpty()
                ? failure.getClass().getSimpleName()
                : Character.toLowerCase(reason.charAt(0)) + reason.substring(1);
    }
}
