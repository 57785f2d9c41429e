package dev.forensics.trace.syscall;

/** Chooses a subcommand by the bits {@code mask} of the low half of an argument. */
public record SubcommandSelector(int argument, int mask) {
    static final SubcommandSelector NONE = new SubcommandSelector(0, 0);

    /** The value that a variant must have to apply to these arguments. */
    public int valueIn(long[] arguments) {
        return (int) arguments[argument] & mask;
    }
}
