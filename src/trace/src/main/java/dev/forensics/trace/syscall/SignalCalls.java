package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.special;
import static dev.forensics.trace.syscall.SyscallNumbers.KILL;
import static dev.forensics.trace.syscall.SyscallNumbers.PAUSE;
import static dev.forensics.trace.syscall.SyscallNumbers.PIDFD_SEND_SIGNAL;
import static dev.forensics.trace.syscall.SyscallNumbers.RESTART_SYSCALL;
import static dev.forensics.trace.syscall.SyscallNumbers.RT_SIGACTION;
import static dev.forensics.trace.syscall.SyscallNumbers.RT_SIGPENDING;
import static dev.forensics.trace.syscall.SyscallNumbers.RT_SIGPROCMASK;
import static dev.forensics.trace.syscall.SyscallNumbers.RT_SIGQUEUEINFO;
import static dev.forensics.trace.syscall.SyscallNumbers.RT_SIGRETURN;
import static dev.forensics.trace.syscall.SyscallNumbers.RT_SIGSUSPEND;
import static dev.forensics.trace.syscall.SyscallNumbers.RT_SIGTIMEDWAIT;
import static dev.forensics.trace.syscall.SyscallNumbers.RT_TGSIGQUEUEINFO;
import static dev.forensics.trace.syscall.SyscallNumbers.SIGALTSTACK;
import static dev.forensics.trace.syscall.SyscallNumbers.SIGNALFD;
import static dev.forensics.trace.syscall.SyscallNumbers.SIGNALFD4;
import static dev.forensics.trace.syscall.SyscallNumbers.TGKILL;
import static dev.forensics.trace.syscall.SyscallNumbers.TKILL;

import java.util.List;

/** Calls that send, handle and await signals. A sender counts as blocking because it may stop itself. */
final class SignalCalls {
    private SignalCalls() {}

    static List<Row> rows() {
        return List.of(
                special(RT_SIGACTION, "rt_sigaction(signal, pointer new, out old, size mask_size)")
                        .fixed("old", Layout.SIGACTION),
                special(RT_SIGPROCMASK, "rt_sigprocmask(int how, pointer new, out old, size mask_size)")
                        .fixed("old", Layout.SIGSET),
                special(RT_SIGPENDING, "rt_sigpending(out set, size mask_size)").array("set", "mask_size", Layout.BYTE),
                special(RT_SIGRETURN, "rt_sigreturn()"),
                special(SIGALTSTACK, "sigaltstack(pointer new, out old)").fixed("old", Layout.STACK),
                blocks(PAUSE, "pause()"),
                blocks(RT_SIGSUSPEND, "rt_sigsuspend(pointer mask, size mask_size)")
                        .masksSignals("mask"),
                blocks(RT_SIGTIMEDWAIT, "rt_sigtimedwait(pointer set, out info, pointer timeout, size mask_size)")
                        .fixed("info", Layout.SIGINFO),
                blocks(KILL, "kill(pid, signal)"),
                blocks(TKILL, "tkill(pid tid, signal)"),
                blocks(TGKILL, "tgkill(pid, pid tid, signal)"),
                blocks(RT_SIGQUEUEINFO, "rt_sigqueueinfo(pid, signal, pointer info)"),
                blocks(RT_TGSIGQUEUEINFO, "rt_tgsigqueueinfo(pid, pid tid, signal, pointer info)"),
                blocks(PIDFD_SEND_SIGNAL, "pidfd_send_signal(fd, signal, pointer info, flags)"),
                plain(SIGNALFD, "signalfd(fd, pointer set, size mask_size)"),
                plain(SIGNALFD4, "signalfd4(fd, pointer set, size mask_size, flags)"),
                fallback(RESTART_SYSCALL, "restart_syscall()").note("Writes where the interrupted call would have."));
    }
}
