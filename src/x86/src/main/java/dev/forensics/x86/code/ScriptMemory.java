package dev.forensics.x86.code;

/**
 * Where a {@link Script} lives in a process. Nothing is mapped directly after it.
 *
 * <pre>
 * | code | state | stack | tables, for the script's author | log | room for the log's last record |
 * </pre>
 */
public record ScriptMemory(long start) {
    public static final int CODE_BYTES = 8 << 20;
    public static final int TABLE_BYTES = 64 << 20;

    private static final int STACK_BYTES = 1 << 20;
    private static final int LOG_BYTES = 1 << 20;

    public boolean isCode(long address) {
        return address >= start && address < start + CODE_BYTES;
    }

    /** The word that holds how many bytes of whole records the log has. */
    public long logLength() {
        return state(0);
    }

    /** The word that holds the script's question while it is stopped, and zero if it only wants the log emptied. */
    public long question() {
        return state(1);
    }

    long cursor() {
        return state(2);
    }

    long copyEnd() {
        return state(3);
    }

    /** Zero outside an attempt. */
    long attemptLanding() {
        return state(4);
    }

    long attemptStack() {
        return state(5);
    }

    long attemptCursor() {
        return state(6);
    }

    long savedAccumulator() {
        return state(7);
    }

    long vectorCopy() {
        return state(8);
    }

    private long state(int index) {
        return start + CODE_BYTES + (long) Long.BYTES * index;
    }

    long stackTop() {
        return start + CODE_BYTES + STACK_BYTES;
    }

    public long tables() {
        return stackTop();
    }

    public long log() {
        return tables() + TABLE_BYTES;
    }

    long logLimit() {
        return log() + LOG_BYTES;
    }

    public long end() {
        return logLimit() + LOG_BYTES;
    }
}
