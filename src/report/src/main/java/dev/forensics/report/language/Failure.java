package dev.forensics.report.language;

import dev.forensics.report.unwind.ProgramText;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;

/**
 * An exception or a panic. The names are those of the report's JSON.
 *
 * @param causes the direct one first, each without causes of its own
 * @param stack at the throw, innermost first
 */
public record Failure(String language, String type, String message, List<Failure> causes, List<StackFrame> stack) {
    public static final int MOST_CAUSES = 8;

    public Failure {
        type = ProgramText.name(type);
        message = ProgramText.message(message);
        causes = causes.stream().limit(MOST_CAUSES).toList();
    }

    /** Such as {@code KeyError: 'plan'}. */
    public String describe() {
        return message.isEmpty() ? type : type + ": " + message;
    }

    public Failure withStack(List<StackFrame> frames) {
        return new Failure(language, type, message, causes, frames);
    }
}
