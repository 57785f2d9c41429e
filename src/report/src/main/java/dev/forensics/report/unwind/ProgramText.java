package dev.forensics.report.unwind;

/**
 * Bounds the text that is taken from a program's memory. It stays as the program had it, and whatever shows it escapes it
 * for its own medium: the terminal, JSON, the page or gdb's console.
 */
public final class ProgramText {
    public static final int LONGEST_VALUE = 400;
    public static final int LONGEST_MESSAGE = 2000;

    private static final int LONGEST_NAME = 4096;

    private ProgramText() {}

    public static String name(String text) {
        return cut(text, LONGEST_NAME);
    }

    public static String value(String text) {
        return cut(text, LONGEST_VALUE);
    }

    public static String message(String text) {
        return cut(text, LONGEST_MESSAGE);
    }

    public static String cut(String text, int longest) {
        if (text.length() <= longest) {
            return text;
        }
        int end = longest - "...".length();
        return text.substring(0, Character.isLowSurrogate(text.charAt(end)) ? end - 1 : end) + "...";
    }
}
