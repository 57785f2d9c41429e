package dev.forensics.report.language.v8;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The little that has to be understood of JavaScript's text. */
final class JsSource {
    private static final String FILE_URL = "file://";
    private static final String NAME = "[\\p{L}_$][\\p{L}\\p{N}_$]*+";
    private static final Pattern LONE_PARAMETER = Pattern.compile("(?:async\\s+)?(" + NAME + ")\\s*=>");
    private static final Pattern OPENING = Pattern.compile("(?:async\\s*)?\\(");
    private static final Pattern PASSING_ON =
            Pattern.compile("(?:throw\\s+|" + NAME + "\\s*\\(\\s*)(" + NAME + ")[ \\t]*+(?:[;})\\r\\n]|//|$)");

    private JsSource() {}

    /** An ES module is named by a URL. */
    static String path(String scriptName) {
        if (!scriptName.startsWith(FILE_URL + "/")) {
            return scriptName;
        }
        try {
            return URLDecoder.decode(
                    scriptName.substring(FILE_URL.length()).replace("+", "%2B"), StandardCharsets.UTF_8);
        } catch (IllegalArgumentException notEncoded) {
            return scriptName;
        }
    }

    /** The parameters at the start of a text, without their defaults. A pattern stands for itself. */
    static List<String> parameters(String text) {
        Matcher lone = LONE_PARAMETER.matcher(text);
        Matcher opening = OPENING.matcher(text);
        if (lone.lookingAt()) {
            return List.of(lone.group(1));
        } else if (!opening.lookingAt()) {
            return List.of();
        }
        List<String> names = new ArrayList<>();
        StringBuilder name = new StringBuilder();
        boolean inDefault = false;
        int depth = 0;
        for (int at = opening.end(); at < text.length(); at = endOfToken(text, at)) {
            char next = text.charAt(at);
            if (depth == 0 && (next == ',' || next == ')')) {
                names.add(name.toString().strip().replaceAll("\\s+", " "));
                if (next == ')') {
                    return names.stream().filter(found -> !found.isEmpty()).toList();
                }
                name.setLength(0);
                inDefault = false;
                continue;
            }
            depth += "([{".indexOf(next) >= 0 ? 1 : ")]}".indexOf(next) >= 0 ? -1 : 0;
            inDefault |= depth == 0 && next == '=';
            if (!inDefault && next != '/') {
                name.append(text, at, endOfToken(text, at));
            }
        }
        return List.of();
    }

    /** Past a comment, a string or one character. */
    private static int endOfToken(String text, int at) {
        char first = text.charAt(at);
        if (text.startsWith("//", at) || text.startsWith("/*", at)) {
            String closing = text.startsWith("//", at) ? "\n" : "*/";
            int end = text.indexOf(closing, at + 2);
            return end < 0 ? text.length() : end + closing.length();
        } else if ("'\"`".indexOf(first) < 0) {
            return at + 1;
        }
        int end = at + 1;
        while (end < text.length() && text.charAt(end) != first) {
            end += text.charAt(end) == '\\' ? 2 : 1;
        }
        return Math.min(end + 1, text.length());
    }

    /** Whether a {@code throw e} or {@code reject(e)} stands in an open {@code catch (e)} of the text before it. */
    static boolean passesOnCaught(String before, String statement) {
        Matcher operand = PASSING_ON.matcher(statement);
        if (!operand.lookingAt()) {
            return false;
        }
        return Pattern.compile("\\bcatch\\s*\\(\\s*" + Pattern.quote(operand.group(1)) + "\\s*\\)\\s*\\{")
                .matcher(before)
                .results()
                .anyMatch(clause -> staysOpen(before, clause.end()));
    }

    private static boolean staysOpen(String text, int inside) {
        int depth = 1;
        for (int at = inside; at < text.length() && depth > 0; at = endOfToken(text, at)) {
            depth += text.charAt(at) == '{' ? 1 : text.charAt(at) == '}' ? -1 : 0;
        }
        return depth > 0;
    }
}
