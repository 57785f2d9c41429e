package dev.forensics.linux.log;

import java.util.List;
import org.slf4j.Logger;
import org.slf4j.event.Level;

/** Hands out loggers, and holds what they share: the levels, the output and the errors seen so far. */
public final class Log {
    static final DistinctErrors ERRORS = new DistinctErrors();

    private static final String PROJECT = "dev.forensics.";

    private static volatile LogLevels levels = LogLevels.SILENT;
    private static volatile Output output = new Discard();

    /** Called on the thread that logs. */
    public interface Output {
        /**
         * Writes one entry.
         *
         * @param source the class that logs, such as {@code record.inject.Injector}
         * @param lines the message, and perhaps a stack trace, all escaped
         */
        void write(Level level, String source, List<String> lines);
    }

    private static final class Discard implements Output {
        @Override
        public void write(Level level, String source, List<String> lines) {}
    }

    private Log() {}

    public static Logger of(Class<?> source) {
        String name = source.getName();
        return new ClassLogger(name.startsWith(PROJECT) ? name.substring(PROJECT.length()) : name);
    }

    public static void setOutput(Output newOutput) {
        output = newOutput;
    }

    /** Takes effect at once, in every logger. */
    public static void setLevels(LogLevels newLevels) {
        levels = newLevels;
    }

    /** How often an internal error was logged. */
    public static long internalErrors() {
        return ERRORS.total();
    }

    static LogLevels levels() {
        return levels;
    }

    static Output output() {
        return output;
    }
}
