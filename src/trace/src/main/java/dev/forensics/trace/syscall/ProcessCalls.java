package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.refused;
import static dev.forensics.trace.syscall.Row.special;
import static dev.forensics.trace.syscall.SyscallNumbers.ARCH_PRCTL;
import static dev.forensics.trace.syscall.SyscallNumbers.CLONE;
import static dev.forensics.trace.syscall.SyscallNumbers.CLONE3;
import static dev.forensics.trace.syscall.SyscallNumbers.EXECVE;
import static dev.forensics.trace.syscall.SyscallNumbers.EXECVEAT;
import static dev.forensics.trace.syscall.SyscallNumbers.EXIT;
import static dev.forensics.trace.syscall.SyscallNumbers.EXIT_GROUP;
import static dev.forensics.trace.syscall.SyscallNumbers.FORK;
import static dev.forensics.trace.syscall.SyscallNumbers.GETPGID;
import static dev.forensics.trace.syscall.SyscallNumbers.GETPGRP;
import static dev.forensics.trace.syscall.SyscallNumbers.GETPID;
import static dev.forensics.trace.syscall.SyscallNumbers.GETPPID;
import static dev.forensics.trace.syscall.SyscallNumbers.GETRLIMIT;
import static dev.forensics.trace.syscall.SyscallNumbers.GETRUSAGE;
import static dev.forensics.trace.syscall.SyscallNumbers.GETSID;
import static dev.forensics.trace.syscall.SyscallNumbers.GETTID;
import static dev.forensics.trace.syscall.SyscallNumbers.KCMP;
import static dev.forensics.trace.syscall.SyscallNumbers.LISTNS;
import static dev.forensics.trace.syscall.SyscallNumbers.MODIFY_LDT;
import static dev.forensics.trace.syscall.SyscallNumbers.PERSONALITY;
import static dev.forensics.trace.syscall.SyscallNumbers.PIDFD_GETFD;
import static dev.forensics.trace.syscall.SyscallNumbers.PIDFD_OPEN;
import static dev.forensics.trace.syscall.SyscallNumbers.PRCTL;
import static dev.forensics.trace.syscall.SyscallNumbers.PRLIMIT64;
import static dev.forensics.trace.syscall.SyscallNumbers.PTRACE;
import static dev.forensics.trace.syscall.SyscallNumbers.SETNS;
import static dev.forensics.trace.syscall.SyscallNumbers.SETPGID;
import static dev.forensics.trace.syscall.SyscallNumbers.SETRLIMIT;
import static dev.forensics.trace.syscall.SyscallNumbers.SETSID;
import static dev.forensics.trace.syscall.SyscallNumbers.SET_TID_ADDRESS;
import static dev.forensics.trace.syscall.SyscallNumbers.UNSHARE;
import static dev.forensics.trace.syscall.SyscallNumbers.VFORK;
import static dev.forensics.trace.syscall.SyscallNumbers.WAIT4;
import static dev.forensics.trace.syscall.SyscallNumbers.WAITID;

import dev.forensics.linux.abi.Errno;
import java.util.List;

/** Calls that start, end, await and configure processes and threads. */
final class ProcessCalls {
    private static final int CLONE_PIDFD = 0x1000;
    private static final int CLONE_PARENT_SETTID = 0x100000;

    private ProcessCalls() {}

    static List<Row> rows() {
        return List.of(
                special(CLONE, "clone(hex flags, pointer stack, out parent_tid, pointer child_tid, pointer tls)")
                        .fixed("parent_tid", Layout.INT)
                        .variants(
                                "flags",
                                CLONE_PIDFD | CLONE_PARENT_SETTID,
                                List.of(special(0, "no id for the parent"))),
                special(CLONE3, "clone3(pointer arguments, size)"),
                special(FORK, "fork()"),
                special(VFORK, "vfork()"),
                special(EXECVE, "execve(path, strings arguments, strings environment)"),
                special(EXECVEAT, "execveat(dirfd, path, strings arguments, strings environment, flags)"),
                special(EXIT, "exit(int status)"),
                special(EXIT_GROUP, "exit_group(int status)"),
                special(SET_TID_ADDRESS, "set_tid_address(pointer address)"),
                blocks(WAIT4, "wait4(pid, out status, flags, out usage)")
                        .fixed("status", Layout.INT)
                        .fixed("usage", Layout.RUSAGE),
                blocks(WAITID, "waitid(int type, int id, out info, flags, out usage)")
                        .fixed("info", Layout.SIGINFO)
                        .evenOnFailure()
                        .fixed("usage", Layout.RUSAGE),
                plain(GETPID, "getpid()"),
                plain(GETPPID, "getppid()"),
                plain(GETTID, "gettid()"),
                plain(GETPGRP, "getpgrp()"),
                plain(GETPGID, "getpgid(pid)"),
                plain(SETPGID, "setpgid(pid, pid group)"),
                plain(GETSID, "getsid(pid)"),
                plain(SETSID, "setsid()"),
                plain(GETRLIMIT, "getrlimit(int resource, out limit)")
                        .fixed("limit", Layout.RLIMIT)
                        .variants("resource", memoryLimits("limit")),
                plain(SETRLIMIT, "setrlimit(int resource, pointer limit)").variants("resource", memoryLimits()),
                plain(PRLIMIT64, "prlimit64(pid, int resource, pointer new, out old)")
                        .fixed("old", Layout.RLIMIT)
                        .variants("resource", memoryLimits("old")),
                plain(GETRUSAGE, "getrusage(int who, out usage)").fixed("usage", Layout.RUSAGE),
                plain(PERSONALITY, "personality(flags persona)"),
                mayBlock(UNSHARE, "unshare(flags)").flag(RowFlag.CLOSES_MANY),
                plain(SETNS, "setns(fd, flags type)"),
                plain(LISTNS, "listns(pointer request, out ids, size count, flags)")
                        .result("ids", "count", Layout.LONG),
                plain(PIDFD_OPEN, "pidfd_open(pid, flags)"),
                plain(PIDFD_GETFD, "pidfd_getfd(fd, int target, flags)"),
                plain(KCMP, "kcmp(pid first, pid second, int type, hex first_index, hex second_index)"),
                fallback(PRCTL, "prctl(int option, hex second, hex third, hex fourth, hex fifth)")
                        .variants("option", ProcessCommands.prctl()),
                fallback(ARCH_PRCTL, "arch_prctl(int option, hex argument)")
                        .variants("option", ProcessCommands.archPrctl()),
                fallback(PTRACE, "ptrace(long request, pid, pointer address, hex data)")
                        .variants("request", ProcessCommands.ptrace()),
                refused(MODIFY_LDT, "modify_ldt(int function, pointer entry, size)", Errno.ENOSYS)
                        .note("Segments are not recorded."));
    }

    /** The agent adds its own memory to these. */
    private static List<Row> memoryLimits() {
        return List.of(special(2, "RLIMIT_DATA"), special(9, "RLIMIT_AS"));
    }

    private static List<Row> memoryLimits(String output) {
        return memoryLimits().stream()
                .map(row -> row.fixed(output, Layout.RLIMIT))
                .toList();
    }
}
