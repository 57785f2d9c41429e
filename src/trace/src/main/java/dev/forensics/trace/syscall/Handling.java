package dev.forensics.trace.syscall;

/** What the agent does with a call. */
public enum Handling {
    /** Executed, and the pages that it changed are stored. */
    FALLBACK(0),
    /** Cannot wait for another thread or process, so the caller keeps the run token. */
    PLAIN(1),
    /** Usually quick, but can wait. */
    MAY_BLOCK(2),
    /** Expected to wait, or slow. */
    BLOCKS(3),
    /** Answered with an error and never executed. */
    REFUSED(4),
    /** Has code of its own in the agent. */
    SPECIAL(5);

    private final int code;

    Handling(int code) {
        this.code = code;
    }

    /** The value in the agent's table. */
    public int code() {
        return code;
    }
}
