package dev.forensics.record.crash;

import dev.forensics.trace.manifest.Manifest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The last traceback that a program wrote to its standard error. By the time that a runtime exits for an uncaught
 * exception or a panic, the stack is unwound, and this is all that tells one bug from another.
 *
 * @param places innermost first, without the runtime's own
 */
public record Traceback(List<String> places, Manifest.Printed printed) {
    private static final int PLACES = 4;
    private static final int LONGEST_HEADLINE = 200;
    private static final int LONGEST_TEXT = 4096;

    /** The first match of {@code failure} from the start on has the type and the message. */
    private record Style(Pattern start, Pattern place, Pattern failure, boolean endsInnermost) {
        Style(String start, String place, String failure, boolean endsInnermost) {
            this(lines(start), lines(place), lines(failure), endsInnermost);
        }

        private static Pattern lines(String pattern) {
            return Pattern.compile(pattern, Pattern.MULTILINE | Pattern.UNIX_LINES);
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
            // Python. A long traceback has lost its first line.
            new Style(
                    "Traceback \\(most recent call last\\)|\\A(?s:.{0,1000}?)\n  File \"",
                    "^[ |]+File \"(.*\", line \\d+)",
                    "\n(?: +\\| )?([\\w.<>]+)(?:: (.*))?$",
                    true),
            // Go
            new Style(
                    "^(panic|fatal error): ",
                    "^\t(?!\\S*/runtime/)(\\S+\\.go:\\d+)",
                    "^(panic|fatal error): (.*)",
                    false),
            // Rust, which has had the message before the place and after it.
            new Style(
                    "panicked at ",
                    "(?<!\\S)(\\S+\\.rs:\\d+)",
                    "(panic)ked at (?:'|\\S+:\n)(.*?)(?:', \\S+:\\d+)?$",
                    false),
            // Java and Node. The last run of frames is the root cause.
            new Style(
                    "^(?!(\t|    )at ).*\n(\t|    )at ",
                    "^(?:\t|    )at (?!java\\.base/|.*node:)(.*)",
                    "\\A(?:Caused by: |Exception in thread \".*?\" |Uncaught )?([\\w.$]*(?:Error|Exception))(?: \\[\\w+])?(?:: (.*))?$",
                    false));

    public static Optional<Traceback> lastIn(String text) {
        Style style = Collections.max(STYLES, Comparator.comparingInt(each -> each.lastStartIn(text)));
        int start = style.lastStartIn(text);
        if (start < 0) {
            return Optional.empty();
        }
        String traceback = text.substring(start);
        List<String> places = new ArrayList<>();
        style.place.matcher(traceback).results().forEach(place -> places.add(place.group(1)));
        if (style.endsInnermost) {
            Collections.reverse(places);
        }
        Matcher failure = style.failure.matcher(traceback);
        boolean isNamed = failure.find();
        return Optional.of(new Traceback(
                places.stream().limit(PLACES).toList(),
                new Manifest.Printed(
                        startOf(isNamed ? failure.group(1) : null),
                        startOf(isNamed ? failure.group(2) : null),
                        text.substring(Math.max(0, text.length() - LONGEST_TEXT)))));
    }

    private static String startOf(@Nullable String text) {
        return text == null ? "" : text.substring(0, Math.min(text.length(), LONGEST_HEADLINE));
    }
}
