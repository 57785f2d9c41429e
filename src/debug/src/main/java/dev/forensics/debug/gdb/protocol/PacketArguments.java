package dev.forensics.debug.gdb.protocol;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/** The rest of a packet after its name, read from left to right. */
final class PacketArguments {
    /** Stands for "any thread" and for "all threads". */
    static final int NO_THREAD = 0;

    private static final int MOST_DIGITS = 16;

    private final String text;
    private int at;

    /** The packet does not follow the protocol, or names something that does not exist. */
    static final class Invalid extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    PacketArguments(String text) {
        this.text = text;
    }

    static void require(boolean condition) {
        if (!condition) {
            throw new Invalid();
        }
    }

    boolean isAtEnd() {
        return at == text.length();
    }

    /** Passes over a word if it comes next. */
    boolean skip(String word) {
        boolean isNext = text.startsWith(word, at);
        at += isNext ? word.length() : 0;
        return isNext;
    }

    PacketArguments after(String separator) {
        require(skip(separator));
        return this;
    }

    /** Up to the separator, which it passes over, or to the end. */
    String until(char separator) {
        int end = text.indexOf(separator, at);
        String part = text.substring(at, end < 0 ? text.length() : end);
        at = end < 0 ? text.length() : end + 1;
        return part;
    }

    private String digits() {
        int start = at;
        while (!isAtEnd() && HexFormat.isHexDigit(text.charAt(at))) {
            at++;
        }
        return text.substring(start, at);
    }

    long number() {
        String digits = digits();
        require(!digits.isEmpty() && digits.length() <= MOST_DIGITS);
        return HexFormat.fromHexDigitsToLong(digits);
    }

    /** A larger number counts as the limit. */
    int atMost(int limit) {
        long number = number();
        return Long.compareUnsigned(number, limit) > 0 ? limit : (int) number;
    }

    byte[] bytes() {
        String digits = digits();
        require(digits.length() % 2 == 0);
        return HexFormat.of().parseHex(digits);
    }

    String text() {
        return new String(bytes(), StandardCharsets.UTF_8);
    }

    /** {@code TID}, {@code pPID} or {@code pPID.TID}. There is only one process. */
    int thread() {
        if (skip("p")) {
            id();
            return skip(".") ? id() : NO_THREAD;
        }
        return id();
    }

    private int id() {
        return skip("-1") ? NO_THREAD : atMost(Integer.MAX_VALUE);
    }
}
