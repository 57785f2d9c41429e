package dev.forensics.debug.gdb.protocol;

import dev.forensics.linux.abi.Signals;

/** The protocol numbers signals as gdb's signals.def does, and not as Linux does. */
final class GdbSignals {
    static final int UNKNOWN = 143;

    private static final int[] UP_TO_32 = {
        0, 1, 2, 3, 4, 5, 6, 10, 8, 9, 30, 11, 31, 13, 14, 15, UNKNOWN, 20, 19, 17, 18, 21, 22, 16, 24, 25, 26, 27, 28,
        23, 32, 12, 77
    };
    private static final int SIG33 = 45;
    private static final int SIG64 = 78;

    private GdbSignals() {}

    static int of(int linux) {
        if (linux < 0 || linux > Signals.SIGRTMAX) {
            return UNKNOWN;
        } else if (linux < UP_TO_32.length) {
            return UP_TO_32[linux];
        }
        return linux == Signals.SIGRTMAX ? SIG64 : SIG33 + linux - UP_TO_32.length;
    }
}
