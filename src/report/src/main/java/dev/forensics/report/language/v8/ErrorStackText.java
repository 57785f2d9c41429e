package dev.forensics.report.language.v8;

import dev.forensics.report.language.Failure;
import dev.forensics.report.unwind.StackFrame;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the text of {@code Error.stack}, which is all that V8 keeps of an error's stack once it was asked for. */
final class ErrorStackText {
    static final String FRAME = "    at ";

    private static final int LONGEST_LINE = 5000;
    private static final Pattern PLACE = Pattern.compile("(.+):(\\d{1,9}):\\d{1,9}");
    private static final Pattern HEADLINE = Pattern.compile("([A-Za-z_$][\\w$]*+)(?: \\[\\w++])?(?:: (.*))?");
    private static final Pattern FAREWELL = Pattern.compile("(?m)^Node\\.js v\\d+\\.\\d+\\.\\d+$");

    private ErrorStackText() {}

    /** The frames at the end of a text. A message may have lines that look the same, so they are left out by its length. */
    static List<StackFrame> frames(String stack, String message) {
        int messageAt = message.isEmpty() ? -1 : stack.indexOf(message);
        List<String> lines = stack.substring(messageAt < 0 ? 0 : messageAt + message.length())
                .lines()
                .toList();
        return run(lines, 1);
    }

    /** The first run of frames from a line on. */
    private static List<StackFrame> run(List<String> lines, int from) {
        List<StackFrame> frames = new ArrayList<>();
        for (String line : lines.subList(Math.min(from, lines.size()), lines.size())) {
            if (line.startsWith(FRAME) && line.length() < LONGEST_LINE) {
                frames.add(frame(line.substring(FRAME.length()).replaceFirst(" \\{$", "")));
            } else if (!frames.isEmpty()) {
                break;
            }
        }
        return frames;
    }

    private static StackFrame frame(String text) {
        int opening = text.endsWith(")") ? text.indexOf(" (") : -1;
        boolean isAsync = text.startsWith("async ");
        String function = opening >= 0 ? text.substring(0, opening) : (isAsync ? "async " : "") + JsFunction.ANONYMOUS;
        String where = opening >= 0
                ? text.substring(opening + 2, text.length() - 1)
                : text.substring(isAsync ? "async ".length() : 0);
        Matcher place = PLACE.matcher(where);
        return place.matches() && !where.startsWith("eval at ") && !where.startsWith("<anonymous>")
                ? StackFrame.of(
                        JsFrame.LANGUAGE, function, JsSource.path(place.group(1)), Integer.parseInt(place.group(2)))
                : StackFrame.of(JsFrame.LANGUAGE, function, null, 0);
    }

    /** What Node prints as it dies: the line of the throw with a caret under it, the error, and its own version. */
    static Optional<Failure> printed(String errors) {
        int end = FAREWELL.matcher(errors)
                .results()
                .mapToInt(MatchResult::start)
                .max()
                .orElse(0);
        List<String> lines = errors.substring(0, end).lines().toList();
        int caret = lines.size() - 1;
        while (caret >= 0 && !lines.get(caret).strip().matches("\\^++")) {
            caret--;
        }
        for (int at = caret + 1; caret >= 0 && at < lines.size(); at++) {
            Matcher headline = HEADLINE.matcher(lines.get(at));
            if (!lines.get(at).isEmpty()) {
                List<StackFrame> frames = run(lines, at + 1);
                return headline.matches() && !frames.isEmpty()
                        ? Optional.of(new Failure(
                                JsFrame.LANGUAGE,
                                headline.group(1),
                                Objects.requireNonNullElse(headline.group(2), ""),
                                List.of(),
                                frames))
                        : Optional.empty();
            }
        }
        return Optional.empty();
    }
}
