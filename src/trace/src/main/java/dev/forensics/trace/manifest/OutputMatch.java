package dev.forensics.trace.manifest;

import java.util.List;

/**
 * The output for which an incident was sealed.
 *
 * @param pattern as the configuration has it
 * @param text from the line that matched up to the next match, as far as it was written before the seal
 * @param stream 1 or 2
 * @param timeNs just after the write that began the line
 * @param site the places in a traceback in the text, innermost first
 */
public record OutputMatch(String pattern, String text, int tid, int stream, long timeNs, List<String> site) {
    /** The line that matched. */
    public String line() {
        return text.lines().findFirst().orElse("");
    }
}
