package dev.forensics.report.language.dwarf;

import dev.forensics.debug.events.Quoting;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.ProgramText;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.function.LongFunction;

/** What the printing of values has in common between languages: bounds, lists and strings. One prints one value. */
public final class ValueText {
    public static final String MISSING = "<optimised out>";
    public static final String MORE = "...";

    private static final int MOST_ELEMENTS = 16;
    private static final int MOST_PARTS = 200;
    private static final int LONGEST_STRING = 200;
    private static final long LARGEST_LENGTH = 1L << 40;

    private final ProcessView view;
    private int parts;

    public ValueText(ProcessView view) {
        this.view = view;
    }

    /** Counts one more part of the value, since types and pointers can nest without end. */
    public boolean isSpent() {
        return ++parts > MOST_PARTS;
    }

    /** Separated by commas, and only the first few of many. */
    public String list(long count, LongFunction<String> element) {
        StringBuilder text = new StringBuilder();
        for (long i = 0; i < count; i++) {
            text.append(i == 0 ? "" : ", ");
            if (i == MOST_ELEMENTS || text.length() > ProgramText.LONGEST_VALUE || parts > MOST_PARTS) {
                return text + MORE;
            }
            text.append(element.apply(i));
        }
        return text.toString();
    }

    public boolean holds(long address, long length) {
        return length == 0
                || (length > 0
                        && length < LARGEST_LENGTH
                        && view.isMapped(address)
                        && view.isMapped(address + length - 1));
    }

    /** The start of a long text. */
    public Optional<String> text(long address, long length) {
        return holds(address, length)
                ? Optional.of(new String(
                        view.read(address, (int) Math.min(length, ProgramText.LONGEST_MESSAGE + 1)),
                        StandardCharsets.UTF_8))
                : Optional.empty();
    }

    public String quoted(long address, long length) {
        return text(address, Math.min(length, LONGEST_STRING))
                .filter(text -> holds(address, length))
                .map(text -> "\""
                        + text.replace("\\", "\\\\")
                                .replace("\"", "\\\"")
                                .replace("\n", "\\n")
                                .replace("\r", "\\r")
                                .replace("\t", "\\t")
                        + "\"" + (length > LONGEST_STRING ? MORE : ""))
                .orElseGet(() -> unreadable(address));
    }

    public static String unreadable(long address) {
        return "<unreadable at " + Quoting.hex(address) + ">";
    }
}
