package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.refused;
import static dev.forensics.trace.syscall.Row.special;

import dev.forensics.linux.abi.Errno;
import java.util.List;

/** The options of prctl, arch_prctl and ptrace. */
final class ProcessCommands {
    private ProcessCommands() {}

    static List<Row> prctl() {
        return List.of(
                plain(1, "PR_SET_PDEATHSIG(signal)"),
                plain(2, "PR_GET_PDEATHSIG(out signal)").fixed("signal", Layout.INT),
                plain(3, "PR_GET_DUMPABLE()"),
                plain(4, "PR_SET_DUMPABLE(long dumpable)"),
                plain(7, "PR_GET_KEEPCAPS()"),
                plain(8, "PR_SET_KEEPCAPS(long keep)"),
                plain(13, "PR_GET_TIMING()"),
                plain(14, "PR_SET_TIMING(long method)"),
                plain(15, "PR_SET_NAME(string name)"),
                plain(16, "PR_GET_NAME(out name)").fixed("name", Layout.TASK_NAME),
                plain(21, "PR_GET_SECCOMP()"),
                special(22, "PR_SET_SECCOMP(long mode, pointer filter)").partial(CredentialCalls.FILTER_LIMIT),
                plain(23, "PR_CAPBSET_READ(long capability)"),
                plain(24, "PR_CAPBSET_DROP(long capability)"),
                special(25, "PR_GET_TSC(out mode)").fixed("mode", Layout.INT),
                special(26, "PR_SET_TSC(int mode)"),
                plain(27, "PR_GET_SECUREBITS()"),
                plain(28, "PR_SET_SECUREBITS(flags)"),
                plain(29, "PR_SET_TIMERSLACK(long slack_ns)"),
                plain(30, "PR_GET_TIMERSLACK()"),
                plain(31, "PR_TASK_PERF_EVENTS_DISABLE()"),
                plain(32, "PR_TASK_PERF_EVENTS_ENABLE()"),
                plain(33, "PR_MCE_KILL(long action, long policy)"),
                plain(34, "PR_MCE_KILL_GET()"),
                plain(36, "PR_SET_CHILD_SUBREAPER(long enable)"),
                plain(37, "PR_GET_CHILD_SUBREAPER(out enabled)").fixed("enabled", Layout.INT),
                plain(38, "PR_SET_NO_NEW_PRIVS(long enable)"),
                plain(39, "PR_GET_NO_NEW_PRIVS()"),
                special(40, "PR_GET_TID_ADDRESS(out address)").fixed("address", Layout.LONG),
                plain(41, "PR_SET_THP_DISABLE(long disable, flags)"),
                plain(42, "PR_GET_THP_DISABLE()"),
                plain(47, "PR_CAP_AMBIENT(long action, long capability)"),
                plain(52, "PR_GET_SPECULATION_CTRL(long feature)"),
                plain(53, "PR_SET_SPECULATION_CTRL(long feature, flags)"),
                plain(57, "PR_SET_IO_FLUSHER(long enable)"),
                plain(58, "PR_GET_IO_FLUSHER()"),
                refused(59, "PR_SET_SYSCALL_USER_DISPATCH", Errno.EINVAL)
                        .note("Would hide system calls from the recorder."),
                special(65, "PR_SET_MDWE(flags)"),
                plain(66, "PR_GET_MDWE()"),
                plain(67, "PR_SET_MEMORY_MERGE(long enable)"),
                plain(68, "PR_GET_MEMORY_MERGE()"),
                plain(0x41555856, "PR_GET_AUXV(out buffer, size)").result("buffer", "size"),
                plain(0x53564d41, "PR_SET_VMA(long attribute, pointer address, size length, string name)"),
                plain(0x59616d61, "PR_SET_PTRACER(pid)"));
    }

    /** What it takes to stop another process and look at it, as leak checkers and crash reporters do. */
    static List<Row> ptrace() {
        return List.of(
                plain(1, "PTRACE_PEEKTEXT(pid, pointer address, out word)").fixed("word", Layout.LONG),
                plain(2, "PTRACE_PEEKDATA(pid, pointer address, out word)").fixed("word", Layout.LONG),
                plain(3, "PTRACE_PEEKUSR(pid, long offset, out word)").fixed("word", Layout.LONG),
                special(4, "PTRACE_POKETEXT(pid, pointer address, hex word)"),
                special(5, "PTRACE_POKEDATA(pid, pointer address, hex word)"),
                plain(7, "PTRACE_CONT(pid, hex unused, signal)"),
                plain(12, "PTRACE_GETREGS(pid, hex unused, out registers)").fixed("registers", Layout.USER_REGS),
                plain(14, "PTRACE_GETFPREGS(pid, hex unused, out registers)").fixed("registers", Layout.USER_FPREGS),
                plain(16, "PTRACE_ATTACH(pid)"),
                plain(17, "PTRACE_DETACH(pid, hex unused, signal)"),
                plain(0x4200, "PTRACE_SETOPTIONS(pid, hex unused, flags)"),
                plain(0x4201, "PTRACE_GETEVENTMSG(pid, hex unused, out message)")
                        .fixed("message", Layout.LONG),
                plain(0x4202, "PTRACE_GETSIGINFO(pid, hex unused, out info)").fixed("info", Layout.SIGINFO),
                plain(0x4204, "PTRACE_GETREGSET(pid, hex kind, out vector)").writes(Shape.SHORTENED_IOVEC, "vector"),
                plain(0x4206, "PTRACE_SEIZE(pid, hex unused, flags)"),
                plain(0x4207, "PTRACE_INTERRUPT(pid)"));
    }

    static List<Row> archPrctl() {
        return List.of(
                special(0x1001, "ARCH_SET_GS(pointer base)"),
                special(0x1002, "ARCH_SET_FS(pointer base)"),
                plain(0x1003, "ARCH_GET_FS(out base)").fixed("base", Layout.LONG),
                special(0x1004, "ARCH_GET_GS(out base)").fixed("base", Layout.LONG),
                plain(0x1011, "ARCH_GET_CPUID()"),
                refused(0x1012, "ARCH_SET_CPUID", Errno.ENODEV)
                        .whenObserved(Handling.PLAIN)
                        .note("As on a CPU without CPUID faulting."),
                special(0x1021, "ARCH_GET_XCOMP_SUPP(out features)").fixed("features", Layout.LONG),
                special(0x1022, "ARCH_GET_XCOMP_PERM(out features)").fixed("features", Layout.LONG),
                plain(0x1023, "ARCH_REQ_XCOMP_PERM(long component)")
                        .variants(
                                "component",
                                List.of(refused(18, "XFEATURE_XTILEDATA", Errno.EOPNOTSUPP)
                                        .note("As on a CPU without AMX, whose state is not recorded."))),
                plain(0x1024, "ARCH_GET_XCOMP_GUEST_PERM(out features)").fixed("features", Layout.LONG),
                plain(0x1025, "ARCH_REQ_XCOMP_GUEST_PERM(long component)"),
                refused(0x2001, "ARCH_MAP_VDSO_X32", Errno.EINVAL),
                refused(0x2002, "ARCH_MAP_VDSO_32", Errno.EINVAL),
                refused(0x2003, "ARCH_MAP_VDSO_64", Errno.EINVAL),
                refused(0x3001, "ARCH_CET_STATUS", Errno.EINVAL)
                        .note("Some builds of glibc ask; mainline Linux gives the same answer."),
                refused(0x4002, "ARCH_ENABLE_TAGGED_ADDR", Errno.EINVAL),
                refused(0x5001, "ARCH_SHSTK_ENABLE", Errno.EINVAL).note("Shadow stacks are not recorded."),
                refused(0x5002, "ARCH_SHSTK_DISABLE", Errno.EINVAL),
                refused(0x5003, "ARCH_SHSTK_LOCK", Errno.EINVAL),
                refused(0x5004, "ARCH_SHSTK_UNLOCK", Errno.EINVAL),
                refused(0x5005, "ARCH_SHSTK_STATUS", Errno.EINVAL));
    }
}
