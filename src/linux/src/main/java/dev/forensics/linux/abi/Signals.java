package dev.forensics.linux.abi;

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
    public static final int SIGRTMIN = 34;
    public static final int SIGRTMAX = 64;

    private record Text(String name, String description) {}

    private static final Map<Integer, Text> TEXTS = Map.ofEntries(
            entry(SIGHUP, "SIGHUP", "Hangup"),
            entry(SIGINT, "SIGINT", "Interrupt"),
            entry(SIGQUIT, "SIGQUIT", "Quit"),
            entry(SIGILL, "SIGILL", "Illegal instruction"),
            entry(SIGTRAP, "SIGTRAP", "Trace/breakpoint trap"),
            entry(SIGABRT, "SIGABRT", "Aborted"),
            entry(SIGBUS, "SIGBUS", "Bus error"),
            entry(SIGFPE, "SIGFPE", "Floating point exception"),
            entry(SIGKILL, "SIGKILL", "Killed"),
            entry(SIGUSR1, "SIGUSR1", "User defined signal 1"),
            entry(SIGSEGV, "SIGSEGV", "Segmentation fault"),
            entry(SIGUSR2, "SIGUSR2", "User defined signal 2"),
            entry(SIGPIPE, "SIGPIPE", "Broken pipe"),
            entry(SIGALRM, "SIGALRM", "Alarm clock"),
            entry(SIGTERM, "SIGTERM", "Terminated"),
            entry(SIGSTKFLT, "SIGSTKFLT", "Stack fault"),
            entry(SIGCHLD, "SIGCHLD", "Child exited"),
            entry(SIGCONT, "SIGCONT", "Continued"),
            entry(SIGSTOP, "SIGSTOP", "Stopped (signal)"),
            entry(SIGTSTP, "SIGTSTP", "Stopped"),
            entry(SIGTTIN, "SIGTTIN", "Stopped (tty input)"),
            entry(SIGTTOU, "SIGTTOU", "Stopped (tty output)"),
            entry(SIGURG, "SIGURG", "Urgent I/O condition"),
            entry(SIGXCPU, "SIGXCPU", "CPU time limit exceeded"),
            entry(SIGXFSZ, "SIGXFSZ", "File size limit exceeded"),
            entry(SIGVTALRM, "SIGVTALRM", "Virtual timer expired"),
            entry(SIGPROF, "SIGPROF", "Profiling timer expired"),
            entry(SIGWINCH, "SIGWINCH", "Window changed"),
            entry(SIGIO, "SIGIO", "I/O possible"),
            entry(SIGPWR, "SIGPWR", "Power failure"),
            entry(SIGSYS, "SIGSYS", "Bad system call"));

    private Signals() {}

    /** Whether it is one with which a program's own fault ends it. */
    public static boolean isFault(int signal) {
        return Set.of(SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS).contains(signal);
    }

    /** The C name, such as "SIGSEGV" or "SIGRTMIN+3", or "SIG99" for a number that has none. */
    public static String name(int signal) {
        if (isRealTime(signal)) {
            return signal == SIGRTMIN ? "SIGRTMIN" : "SIGRTMIN+" + (signal - SIGRTMIN);
        }
        Text text = TEXTS.get(signal);
        return text == null ? "SIG" + signal : text.name();
    }

    /** The usual message, such as "Segmentation fault". */
    public static String describe(int signal) {
        if (isRealTime(signal)) {
            return "Real-time signal " + (signal - SIGRTMIN);
        }
        Text text = TEXTS.get(signal);
        return text == null ? "Unknown signal " + signal : text.description();
    }

    private static boolean isRealTime(int signal) {
        return signal >= SIGRTMIN && signal <= SIGRTMAX;
    }

    private static Map.Entry<Integer, Text> entry(int signal, String name, String description) {
        return Map.entry(signal, new Text(name, description));
    }
}
