package dev.forensics.report.request;

import dev.forensics.debug.events.Quoting;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One request as people read it, in printable ASCII.
 *
 * @param end its offset in the connection's input, or {@link #UNFINISHED}
 */
record RequestText(
        int end,
        String summary,
        List<String> headers,
        @Nullable String body,
        @Nullable String traceparent) {
    static final int UNFINISHED = Integer.MAX_VALUE;
    /** Stands for a byte that was not kept. */
    static final char UNKNOWN = '\uffff';

    static final String CUT = "...";
    static final String HIDDEN = "<hidden>";

    private static final int LONGEST = 1000;
    private static final int LONGEST_UNPARSED = 200;
    private static final Pattern TRACE =
            Pattern.compile("\\p{XDigit}{2}-\\p{XDigit}{32}-\\p{XDigit}{16}-\\p{XDigit}{2}");

    RequestText(int end, String summary) {
        this(end, summary, List.of(), null, null);
    }

    /** Up to a byte that was not kept, and not too long. Three dots follow if that is not all. */
    static String escaped(String bytes) {
        String quoted = quoted(bytes);
        boolean isCut = quoted.endsWith(CUT);
        return quoted.substring(1, quoted.length() - 1 - (isCut ? CUT.length() : 0)) + (isCut ? CUT : "");
    }

    static String quoted(String bytes) {
        return quoted(bytes, LONGEST);
    }

    /** Input of no known protocol, in which no credentials can be told. */
    static String unparsed(String bytes) {
        return quoted(bytes, LONGEST_UNPARSED);
    }

    private static String quoted(String bytes, int most) {
        int known = bytes.indexOf(UNKNOWN);
        int length = Math.min(most, known < 0 ? bytes.length() : known);
        return Quoting.quote(bytes.substring(0, length).getBytes(StandardCharsets.ISO_8859_1), length < bytes.length());
    }

    /** A part of the input, which ends with an unknown byte if the input does not have it all. */
    static String part(String input, int start, long length) {
        return start + length <= input.length()
                ? input.substring(start, (int) (start + length))
                : input.substring(Math.min(start, input.length())) + UNKNOWN;
    }

    static int endOf(String input, long end) {
        return end <= input.length() ? (int) end : UNFINISHED;
    }

    static Optional<String> traceIn(String text) {
        return TRACE.matcher(text).results().map(MatchResult::group).findFirst();
    }
}
