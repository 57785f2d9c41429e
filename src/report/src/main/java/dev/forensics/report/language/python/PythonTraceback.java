package dev.forensics.report.language.python;

import dev.forensics.report.language.Failure;
import dev.forensics.report.unwind.StackFrame;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a failure from the traceback that Python printed for it. */
final class PythonTraceback {
    private static final Pattern FRAME = Pattern.compile("  File \"(.*)\", line (\\d{1,9})(?:, in (.*))?");
    private static final Pattern HEADLINE = Pattern.compile("([\\w.<>]+)(?:: (.*))?");
    private static final Set<String> LINKS = Set.of(
            "The above exception was the direct cause of the following exception:",
            "During handling of the above exception, another exception occurred:");

    private PythonTraceback() {}

    static Optional<Failure> lastIn(String text) {
        List<Failure> chain = new ArrayList<>();
        List<StackFrame> stack = new ArrayList<>();
        boolean isLinked = false;
        for (String line : text.split("\n", -1)) {
            Matcher frame = FRAME.matcher(line);
            Matcher headline = HEADLINE.matcher(line);
            if (frame.matches()) {
                String function = Objects.requireNonNullElse(frame.group(3), "<module>");
                stack.add(
                        0,
                        StackFrame.of(
                                PythonRuntime.LANGUAGE, function, frame.group(1), Integer.parseInt(frame.group(2))));
            } else if (LINKS.contains(line)) {
                isLinked = true;
            } else if (line.equals("Traceback (most recent call last):")) {
                stack.clear();
            } else if (!stack.isEmpty() && headline.matches()) {
                if (!isLinked) {
                    chain.clear();
                }
                String message = Objects.requireNonNullElse(headline.group(2), "");
                chain.add(
                        0,
                        new Failure(PythonRuntime.LANGUAGE, headline.group(1), message, List.of(), List.copyOf(stack)));
                stack.clear();
                isLinked = false;
            }
        }
        return chain.stream()
                .findFirst()
                .map(last -> new Failure(
                        last.language(), last.type(), last.message(), chain.subList(1, chain.size()), last.stack()));
    }
}
