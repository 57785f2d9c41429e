package dev.forensics.linux.log;

import dev.forensics.linux.SafeText;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** The logger of one class. */
final class ClassLogger extends LegacyAbstractLogger {
    private static final long serialVersionUID = 1L;

    private record Threshold(LogLevels levels, int lowest) {}

    /** Threads may race to work it out, and get the same. */
    private transient @Nullable Threshold threshold;

    ClassLogger(String source) {
        this.name = source;
    }

    private boolean shows(Level level) {
        LogLevels levels = Log.levels();
        Threshold known = threshold;
        if (known == null || !known.levels().equals(levels)) {
            known = new Threshold(levels, levels.lowestFor(name));
            threshold = known;
        }
        return level.toInt() >= known.lowest();
    }

    @Override
    public boolean isTraceEnabled() {
        return shows(Level.TRACE);
    }

    @Override
    public boolean isDebugEnabled() {
        return shows(Level.DEBUG);
    }

    @Override
    public boolean isInfoEnabled() {
        return shows(Level.INFO);
    }

    @Override
    public boolean isWarnEnabled() {
        return shows(Level.WARN);
    }

    @Override
    public boolean isErrorEnabled() {
        return shows(Level.ERROR);
    }

    @Override
    protected @Nullable String getFullyQualifiedCallerName() {
        return null;
    }

    @Override
    protected void handleNormalizedLoggingCall(
            Level level,
            @Nullable Marker marker,
            String pattern,
            Object @Nullable [] arguments,
            @Nullable Throwable failure) {
        String text = String.valueOf(MessageFormatter.basicArrayFormat(pattern, arguments));
        List<String> lines = failure == null ? List.of(text) : Log.ERRORS.describe(text, failure);
        Log.output().write(level, name, lines.stream().map(SafeText::escape).toList());
    }
}
