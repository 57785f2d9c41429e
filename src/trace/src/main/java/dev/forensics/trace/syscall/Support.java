package dev.forensics.trace.syscall;

/** How well a call is recorded, as the manual states it. */
public enum Support {
    /** Everything that the call does to the program is described. */
    MODELLED,
    /** Modelled for some subcommands only, or with a limit that the row's note names. */
    PARTIAL,
    /** Recorded by finding the pages that it changed. */
    FALLBACK,
    /** Fails, so that the program takes another way. */
    REFUSED
}
