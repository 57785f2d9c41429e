package dev.forensics.linux.log;

import dev.forensics.linux.ForensicsException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** How much each package logs, written as in {@code info, record=debug, record.inject=trace}. The longest name wins. */
public final class LogLevels {
    static final LogLevels SILENT = new LogLevels(Map.of(), "off");

    private static final String EVERYTHING = "";

    private final Map<String, Level> bySource;
    private final String text;

    private LogLevels(Map<String, Level> bySource, String text) {
        this.bySource = bySource;
        this.text = text;
    }

    /** A name that no package has is accepted, so that a setting made for one version does not stop the next. */
    public static LogLevels parse(String text) {
        Map<String, Level> bySource = new HashMap<>(Map.of(EVERYTHING, Level.INFO));
        for (String entry : text.split(",", -1)) {
            int equals = entry.indexOf('=');
            String source = equals < 0 ? EVERYTHING : entry.substring(0, equals).strip();
            if (equals >= 0 && !source.matches("\\w+(\\.\\w+)*")) {
                throw new ForensicsException(
                        "'" + source + "' is not the name of a package. Write, for example, record.inject=debug.");
            }
            bySource.put(source, level(entry.substring(equals + 1).strip()));
        }
        return new LogLevels(bySource, text.strip());
    }

    private static Level level(String word) {
        return switch (word) {
            case "error" -> Level.ERROR;
            case "warning", "warn" -> Level.WARN;
            case "info" -> Level.INFO;
            case "debug" -> Level.DEBUG;
            case "trace" -> Level.TRACE;
            default ->
                throw new ForensicsException(
                        "'" + word + "' is not a log level. Write error, warning, info, debug or trace.");
        };
    }

    /** The word with which a level is set and shown. */
    public static String nameOf(Level level) {
        return level == Level.WARN ? "warning" : level.name().toLowerCase(Locale.ROOT);
    }

    /** In the units of {@link Level#toInt}. */
    int lowestFor(String source) {
        String name = source;
        while (!name.isEmpty() && !bySource.containsKey(name)) {
            name = name.substring(0, Math.max(0, name.lastIndexOf('.')));
        }
        Level level = bySource.get(name);
        return level == null ? Integer.MAX_VALUE : level.toInt();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LogLevels levels && text.equals(levels.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
