package dev.forensics.report.language;

/**
 * A thread's wait in one of its language's locks.
 *
 * @param waitsFor the words after "waits", such as {@code for the monitor of a java.lang.Object, held by thread 12}
 * @param holder the thread that alone can end the wait, or zero. A cycle of these is a deadlock.
 */
public record LanguageWait(int tid, String waitsFor, int holder) {}
