package dev.forensics.daemon.config;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.forensics.linux.ForensicsException;
import java.util.ArrayDeque;
import java.util.Deque;

/** An entry of {@code on-output}. RE2 takes time in proportion to the text, whatever the pattern. */
public record OutputPattern(Pattern compiled) {
    private static final int LONGEST = 1000;
    /** Each byte of output may cost a step for each of these. */
    private static final int MOST_INSTRUCTIONS = 5000;

    private static final Pattern REPEAT = Pattern.compile("\\{(\\d{1,9})(?:,(\\d{0,9}))?}");

    public static OutputPattern parse(String text) {
        // A YAML block ends with a line break that nobody means.
        String source = text.replaceFirst("\n+$", "");
        if (source.length() > LONGEST || expandedSize(source) > MOST_INSTRUCTIONS) {
            throw new ForensicsException("the pattern is too large. Shorten it, or repeat less.");
        }
        Pattern compiled;
        try {
            compiled = Pattern.compile(source, Pattern.MULTILINE);
        } catch (PatternSyntaxException e) {
            throw new ForensicsException(
                    "the pattern " + source + " is no regular expression of RE2: " + e.getDescription()
                            + ". Write \\( for a bracket itself, and use no look-around or back-reference.",
                    e);
        }
        if (compiled.matcher("").find()) {
            throw new ForensicsException(
                    "the pattern '" + source + "' also matches nothing at all. Make it need some text.");
        }
        return new OutputPattern(compiled);
    }

    /** An upper bound, found before the library spells out nested counts such as {@code (a{999}){999}} in memory. */
    private static long expandedSize(String source) {
        Deque<Long> outer = new ArrayDeque<>();
        long size = 0;
        long last = 0;
        for (int at = 0; at < source.length() && size <= MOST_INSTRUCTIONS; at++) {
            var repeat = REPEAT.matcher(source.substring(at));
            if (repeat.lookingAt()) {
                String most = repeat.group(2);
                long count = Math.max(1, Long.parseLong(most == null || most.isEmpty() ? repeat.group(1) : most));
                size += last * (count - 1);
                last *= count;
                at += repeat.end() - 1;
            } else if (source.charAt(at) == '(') {
                outer.push(size);
                last = 1;
            } else if (source.charAt(at) == ')' && !outer.isEmpty()) {
                last = Math.max(1, size - outer.pop());
            } else if ("*+?".indexOf(source.charAt(at)) < 0) {
                at = endOfAtom(source, at);
                last = 1;
                size++;
            }
        }
        return size;
    }

    /** The index of its last character. Brackets that are quoted or in a class open no group. */
    private static int endOfAtom(String source, int start) {
        if (source.startsWith("\\Q", start)) {
            int end = source.indexOf("\\E", start);
            return end < 0 ? source.length() : end + 1;
        } else if (source.startsWith("\\x{", start)) {
            return Math.max(start + 1, source.indexOf('}', start));
        } else if (source.charAt(start) != '[') {
            return source.charAt(start) == '\\' ? start + 1 : start;
        }
        int at = start + (source.startsWith("[^", start) ? 2 : 1);
        do {
            int named = source.startsWith("[:", at) ? source.indexOf(":]", at) : -1;
            at = named >= 0 ? named + 2 : at + (source.startsWith("\\", at) ? 2 : 1);
        } while (at < source.length() && source.charAt(at) != ']');
        return at;
    }

    @Override
    public String toString() {
        return compiled.pattern();
    }
}
