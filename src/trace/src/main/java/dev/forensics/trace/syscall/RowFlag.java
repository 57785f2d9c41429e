package dev.forensics.trace.syscall;

/** What the agent must know about a call besides its outputs. */
public enum RowFlag {
    /** The row's descriptor argument is valid. */
    HAS_DESCRIPTOR(1),
    /** Changes the content or size of the file that is open at the descriptor argument. */
    CHANGES_FILE(2),
    /** The descriptor argument stops meaning what it did. */
    CLOSES_DESCRIPTOR(4),
    /** Any descriptor may stop meaning what it did. */
    CLOSES_MANY(8),
    /** The result is a new socket. */
    RETURNS_SOCKET(16),
    /** The mask argument points to a signal mask that holds during the call. */
    HAS_MASK(32),
    /** The mask argument points to the address and size of such a mask. */
    HAS_INDIRECT_MASK(64),
    /** It does not block, but a busy pool gains by handing the token over. The kernel reads none of its outputs. */
    TAKES_LONG(128);

    private final int code;

    RowFlag(int code) {
        this.code = code;
    }

    /** The bit in the agent's table. */
    public int code() {
        return code;
    }
}
