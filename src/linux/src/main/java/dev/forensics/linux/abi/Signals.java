package dev.forensics.linux.abi;

import dev.forensics.linux.glibc.GlibcSignals;
import java.util.Map;
import java.util.Set;

/**
 * Signal numbers of x86-64 Linux.
 *
 * <p>Real-time signals are counted as glibc and {@code kill -l} count them, from 34. The kernel's first two belong to
 * the thread library, and are named SIG32 and SIG33, as in gdb.
 */
public final class Signals {
    public static final int SIGHUP = 1;
    public static final int SIGINT = 2;
    public static final int SIGQUIT = 3;
    public static final int SIGILL = 4;
    public static final int SIGTRAP = 5;
    public static final int SIGABRT = 6;
    public static final int SIGBUS = 7;
    public static final int SIGFPE = 8;
    public static final int SIGKILL = 9;
    public static final int SIGUSR1 = 10;
    public static final int SIGSEGV = 11;
    public static final int SIGUSR2 = 12;
    public static final int SIGPIPE = 13;
    public static final int SIGALRM = 14;
    public static final int SIGTERM = 15;
    public static final int SIGSTKFLT = 16;
    public static final int SIGCHLD = 17;
    public static final int SIGCONT = 18;
    public static final int SIGSTOP = 19;
    public static final int SIGTSTP = 20;
    public static final int SIGTTIN = 21;
    public static final int SIGTTOU = 22;
    public static final int SIGURG = 23;
    public static final int SIGXCPU = 24;
    public static final int SIGXFSZ = 25;
    public static final int SIGVTALRM = 26;
    public static final int SIGPROF = 27;
    public static final int SIGWINCH = 28;
    public static final int SIGIO = 29;
    public static final int SIGPWR = 30;
    public static final int SIGSYS = 31;
    public static final int SIGRTMIN = GlibcSignals.FIRST_REAL_TIME;
    public static final int SIGRTMAX = 64;

    private static final Map<Integer, String> NAMES = Map.ofEntries(
            Map.entry(SIGHUP, "SIGHUP"),
            Map.entry(SIGINT, "SIGINT"),
            Map.entry(SIGQUIT, "SIGQUIT"),
            Map.entry(SIGILL, "SIGILL"),
            Map.entry(SIGTRAP, "SIGTRAP"),
            Map.entry(SIGABRT, "SIGABRT"),
            Map.entry(SIGBUS, "SIGBUS"),
            Map.entry(SIGFPE, "SIGFPE"),
            Map.entry(SIGKILL, "SIGKILL"),
            Map.entry(SIGUSR1, "SIGUSR1"),
            Map.entry(SIGSEGV, "SIGSEGV"),
            Map.entry(SIGUSR2, "SIGUSR2"),
            Map.entry(SIGPIPE, "SIGPIPE"),
            Map.entry(SIGALRM, "SIGALRM"),
            Map.entry(SIGTERM, "SIGTERM"),
            Map.entry(SIGSTKFLT, "SIGSTKFLT"),
            Map.entry(SIGCHLD, "SIGCHLD"),
            Map.entry(SIGCONT, "SIGCONT"),
            Map.entry(SIGSTOP, "SIGSTOP"),
            Map.entry(SIGTSTP, "SIGTSTP"),
            Map.entry(SIGTTIN, "SIGTTIN"),
            Map.entry(SIGTTOU, "SIGTTOU"),
            Map.entry(SIGURG, "SIGURG"),
            Map.entry(SIGXCPU, "SIGXCPU"),
            Map.entry(SIGXFSZ, "SIGXFSZ"),
            Map.entry(SIGVTALRM, "SIGVTALRM"),
            Map.entry(SIGPROF, "SIGPROF"),
            Map.entry(SIGWINCH, "SIGWINCH"),
            Map.entry(SIGIO, "SIGIO"),
            Map.entry(SIGPWR, "SIGPWR"),
            Map.entry(SIGSYS, "SIGSYS"));

    private Signals() {}

    /** Whether it is one with which a program's own fault ends it. */
    public static boolean isFault(int signal) {
        return Set.of(SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS).contains(signal);
    }

    /** The C name, such as "SIGSEGV" or "SIGRTMIN+3", or "SIG99" for a number that has none. */
    public static String name(int signal) {
        if (signal >= SIGRTMIN && signal <= SIGRTMAX) {
            return signal == SIGRTMIN ? "SIGRTMIN" : "SIGRTMIN+" + (signal - SIGRTMIN);
        }
        return NAMES.getOrDefault(signal, "SIG" + signal);
    }
}
