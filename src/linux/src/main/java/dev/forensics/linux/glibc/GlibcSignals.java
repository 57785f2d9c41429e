package dev.forensics.linux.glibc;

import java.util.List;

/** The kernel's first two real-time signals belong to the thread library. */
public final class GlibcSignals {
    public static final List<Integer> RESERVED = List.of(32, 33);

    /** What programs know as SIGRTMIN. */
    public static final int FIRST_REAL_TIME = 34;

    private GlibcSignals() {}
}
