package dev.forensics.report.language.hotspot;

import dev.forensics.report.language.Failure;
import dev.forensics.report.unwind.StackFrame;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the last stack trace that {@code printStackTrace} wrote. */
final class PrintedTrace {
    private static final Pattern HEAD =
            Pattern.compile("(?:Exception in thread \".*\" |(Caused by: ))?((?:[\\w$]++\\.)*+[\\w$]++)(?:: (.*))?");

    /** A loader and a module may precede the method. */
    private static final Pattern FRAME =
            Pattern.compile("\tat (?:[^/(]*+/){0,2}([^/(]++)\\(([^:)]*+)(?::(\\d{1,9}))?\\).*");

    private PrintedTrace() {}

    static Optional<Failure> last(String errors) {
        List<String> lines = errors.lines().toList();
        List<Failure> chain = new ArrayList<>();
        for (int index = 0; index + 1 < lines.size(); index++) {
            Matcher head = HEAD.matcher(lines.get(index));
            if (head.matches()
                    && (FRAME.matcher(lines.get(index + 1)).matches()
                            || lines.get(index + 1).startsWith("\t... "))) {
                if (head.group(1) == null) {
                    chain.clear();
                }
                String message = Objects.requireNonNullElse(head.group(3), "");
                chain.add(new Failure(
                        Jvm.LANGUAGE,
                        head.group(2),
                        message,
                        List.of(),
                        frames(lines.subList(index + 1, lines.size()))));
            }
        }
        return chain.stream()
                .findFirst()
                .map(first -> new Failure(
                        Jvm.LANGUAGE, first.type(), first.message(), chain.subList(1, chain.size()), first.stack()));
    }

    private static List<StackFrame> frames(List<String> lines) {
        return lines.stream()
                .map(FRAME::matcher)
                .takeWhile(Matcher::matches)
                .map(frame -> StackFrame.of(
                        Jvm.LANGUAGE,
                        frame.group(1),
                        frame.group(2).contains(" ") ? null : frame.group(2),
                        frame.group(3) == null ? 0 : Integer.parseInt(frame.group(3))))
                .toList();
    }
}
