package dev.forensics.record.crash;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The places in the last traceback that a program wrote to its standard error. By the time that a runtime exits for an
 * uncaught exception or a panic, the stack is unwound, and this is all that tells one bug from another.
 */
public final class Traceback {
    private static final int PLACES = 4;

    private record Style(Pattern start, Pattern place, boolean endsInnermost) {
        Style(String start, String place, boolean endsInnermost) {
            this(Pattern.compile(start, Pattern.MULTILINE), Pattern.compile(place, Pattern.MULTILINE), endsInnermost);
        }

        int lastStartIn(String text) {
            return start.matcher(text)
                    .results()
                    .mapToInt(MatchResult::start)
                    .max()
                    .orElse(-1);
        }
    }

    private static final List<Style> STYLES = List.of(
            // Python
            new Style("Traceback \\(most recent call last\\)", "^[ |]+File \"(.*\", line \\d+)", true),
            // Go
            new Style("^(panic|fatal error): ", "^\t(?!\\S*/runtime/)(\\S+\\.go:\\d+)", false),
            // Rust
            new Style("panicked at ", "(?<!\\S)(\\S+\\.rs:\\d+)", false),
            // Java and Node. The last run of frames is the root cause.
            new Style("^(?!(\t|    )at ).*\n(\t|    )at ", "^(?:\t|    )at (?!java\\.base/|.*node:)(.*)", false));

    private Traceback() {}

    /** Innermost first, without the runtime's own. Empty if the text has no traceback. */
    public static List<String> placesIn(String text) {
        Style style = Collections.max(STYLES, Comparator.comparingInt(each -> each.lastStartIn(text)));
        int start = style.lastStartIn(text);
        List<String> places = new ArrayList<>();
        if (start >= 0) {
            style.place.matcher(text.substring(start)).results().forEach(place -> places.add(place.group(1)));
        }
        if (style.endsInnermost) {
            Collections.reverse(places);
        }
        return places.stream().limit(PLACES).toList();
    }
}
