package dev.forensics.linux.seccomp;

/** What a seccomp filter does to a call, from best to worst. */
public enum Verdict {
    ALLOWED,
    /** It returns an error. */
    FAILS,
    /** It kills, raises SIGSYS, is left to a supervisor, or reports a success that did not happen. */
    PUNISHED;

    private static final int ACTION_MASK = 0xffff0000;
    private static final int ALLOW = 0x7fff0000;
    private static final int LOG = 0x7ffc0000;
    private static final int ERRNO = 0x00050000;

    static Verdict ofReturnValue(int value) {
        return switch (value & ACTION_MASK) {
            case ALLOW, LOG -> ALLOWED;
            case ERRNO -> value == ERRNO ? PUNISHED : FAILS;
            default -> PUNISHED;
        };
    }

    public Verdict orWorse(Verdict other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
