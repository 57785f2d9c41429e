package dev.forensics.trace.syscall;

/** When an {@link Output} applies, beyond a call that succeeds. */
public enum OutputFlag {
    /** Also written when the call fails. */
    ON_FAILURE(1),
    /** The call does not fail if the memory is read-only. */
    IF_WRITABLE(2);

    private final int code;

    OutputFlag(int code) {
        this.code = code;
    }

    /** The bit in the agent's table. */
    public int code() {
        return code;
    }
}
