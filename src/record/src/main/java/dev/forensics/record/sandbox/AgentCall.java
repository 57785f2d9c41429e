package dev.forensics.record.sandbox;

import dev.forensics.agent.Abi;
import dev.forensics.trace.syscall.Syscall;
import dev.forensics.trace.syscall.SyscallTable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A call that the injection stub or the agent makes on its own behalf. A test holds the list to the C sources.
 *
 * @param arguments those that are always the same
 * @param prompt the call of the program that it accompanies, if it is made only then
 */
public record AgentCall(
        String name,
        List<OptionalLong> arguments,
        Need need,
        @Nullable String prompt) {
    /** How much the agent depends on a call. */
    public enum Need {
        ESSENTIAL,
        /** Essential, but made only for a thread that has registered rseq. */
        FOR_RSEQ,
        MAY_FAIL,
        /** Can be switched off for a process, whose checkpoints then copy every resident page. */
        FOR_WRITE_TRACKING
    }

    private static final long ANY = Long.MIN_VALUE;
    private static final Map<String, Integer> NUMBERS =
            SyscallTable.all().stream().collect(Collectors.toMap(Syscall::name, Syscall::number));

    public static final List<AgentCall> ALL = List.of(
            // The stub: its page, the agent's code, its data, the arena, and trampolines.
            call("mmap", Abi.BOOT_PAGE, 4096, 3, 0x32),
            call("mmap", Abi.TEXT_START, Abi.TEXT_BYTES, 5, 0x4012),
            call("mmap", ANY, ANY, 3, 0x4012),
            call("mmap", Abi.ARENA_START, ANY, 3, 0x11),
            call("mmap", ANY, Abi.TRAMPOLINE_AREA_BYTES, 5, 0x100022),
            call("socketpair", 1, 0x80002, 0),
            call("recvmsg", ANY, ANY, 0x40000040),
            call("close"),
            call("munmap"),
            // Scratch space and thread blocks.
            call("mmap", ANY, ANY, 3, 0x104021),
            call("mremap", Abi.THREADS_START, ANY, ANY, 0),
            // The event buffer, and what a forked child gives up.
            call("mmap", Abi.BUFFER_START, ANY, 3, 0x11),
            call("mremap", Abi.BUFFER_START, ANY, ANY, 0),
            call("brk", 0),
            // Threads.
            call("getpid"),
            call("gettid"),
            call("kill", ANY, 0).needed(Need.MAY_FAIL),
            call("sched_yield").needed(Need.MAY_FAIL),
            call("prctl", 59, 1, Abi.TEXT_START, Abi.TEXT_BYTES), // PR_SET_SYSCALL_USER_DISPATCH
            call("prctl", 59, 0, 0, 0, 0),
            call("prctl", 40), // PR_GET_TID_ADDRESS
            call("prctl", 25), // PR_GET_TSC
            call("prctl", 26), // PR_SET_TSC
            call("arch_prctl", 0x1012).needed(Need.MAY_FAIL), // ARCH_SET_CPUID
            call("set_tid_address"),
            call("get_robust_list"),
            call("set_robust_list", 0, 24),
            call("rseq").needed(Need.FOR_RSEQ),
            call("futex", ANY, 0), // FUTEX_WAIT
            call("futex", ANY, 1), // FUTEX_WAKE
            call("futex", ANY, 137), // FUTEX_WAIT_BITSET_PRIVATE
            call("futex", ANY, 129), // FUTEX_WAKE_PRIVATE
            call("sched_yield").needed(Need.MAY_FAIL),
            // Signals and time.
            call("rt_sigaction", ANY, ANY, ANY, 8),
            call("rt_sigprocmask", 0, ANY, ANY, 8),
            call("rt_sigprocmask", 2, ANY, 0, 8),
            call("rt_sigreturn"),
            call("rt_tgsigqueueinfo"),
            call("sigaltstack"),
            call("timer_create", 3),
            call("timer_settime", ANY, 0),
            call("timer_delete"),
            call("clock_gettime", 1),
            call("clock_gettime", 6),
            // Files and memory.
            call("fstat"),
            call("lseek", ANY, ANY, 1),
            call("fcntl", ANY, 3).promptedBy("pwrite64"), // F_GETFL
            call("fcntl", ANY, 1).promptedBy("pselect6"), // F_GETFD
            call("userfaultfd", 0x80001).needed(Need.FOR_WRITE_TRACKING),
            call("access", ANY, 0).promptedBy("execve"),
            call("rt_sigpending").promptedBy("rt_sigpending"),
            call("shmctl", ANY, 2).promptedBy("shmat"),
            call("madvise", ANY, ANY, 4));

    private static AgentCall call(String name, long... arguments) {
        return new AgentCall(
                name,
                Arrays.stream(arguments)
                        .mapToObj(value -> value == ANY ? OptionalLong.empty() : OptionalLong.of(value))
                        .toList(),
                Need.ESSENTIAL,
                null);
    }

    static AgentCall withAnyArguments(String name) {
        return call(name);
    }

    private AgentCall needed(Need how) {
        return new AgentCall(name, arguments, how, prompt);
    }

    private AgentCall promptedBy(String programsCall) {
        return new AgentCall(name, arguments, need, programsCall);
    }

    public int number() {
        return Objects.requireNonNull(NUMBERS.get(name), name);
    }
}
