package dev.forensics.report.language;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Something with a stack that is no thread, such as a goroutine.
 *
 * @param name such as {@code goroutine 7}
 * @param tid of the thread that runs it now
 * @param waitsFor the words after "waits", such as {@code to receive from the channel at 0xc000020060}
 * @param deadlocked whether it is part of a cycle of waits
 */
public record LanguageTask(
        String language,
        String name,
        @Nullable Integer tid,
        @Nullable String waitsFor,
        List<StackFrame> stack,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean deadlocked) {
    public static final int MOST_LISTED = 10_000;

    public LanguageTask(
            String language, String name, @Nullable Integer tid, @Nullable String waitsFor, List<StackFrame> stack) {
        this(language, name, tid, waitsFor, stack, false);
    }
}
