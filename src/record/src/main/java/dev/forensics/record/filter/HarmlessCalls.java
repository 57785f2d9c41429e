package dev.forensics.record.filter;

import static dev.forensics.linux.seccomp.FilterWriter.Condition.highHalf;
import static dev.forensics.linux.seccomp.FilterWriter.Condition.intIs;
import static dev.forensics.linux.seccomp.FilterWriter.Condition.longIs;
import static dev.forensics.linux.seccomp.FilterWriter.Condition.lowHalf;

import dev.forensics.agent.Abi;
import dev.forensics.linux.seccomp.FilterWriter.Condition;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.util.ArrayList;
import java.util.List;

/**
 * The calls that the agent may make whatever the program's own filter says. Code that takes over the program can make
 * them too, with any arguments that pass, so each must be harmless from any caller. SECURITY.md says why each is.
 */
final class HarmlessCalls {
    private static final int FUTEX_WAIT = 0;
    private static final int FUTEX_WAKE = 1;
    private static final int FUTEX_REQUEUE = 3;
    private static final int FUTEX_WAIT_BITSET = 9;
    private static final int FUTEX_WAKE_BITSET = 10;
    private static final int CLOCK_MONOTONIC = 1;
    private static final int CLOCK_THREAD_CPUTIME = 3;
    private static final int CLOCK_TAI = 11;
    private static final int OWN_THREAD_DESCRIPTOR = -10000;
    private static final int PR_GET_TSC = 25;
    private static final int PR_SET_TSC = 26;
    private static final int PR_GET_TID_ADDRESS = 40;
    private static final int PR_SET_SYSCALL_USER_DISPATCH = 59;
    private static final int ARCH_SET_CPUID = 0x1012;
    private static final int F_GETFD = 1;
    private static final int F_GETFL = 3;
    private static final int SEEK_CUR = 1;
    private static final int MS_ASYNC = 1;
    private static final int MADV_DONTNEED = 4;
    private static final long HIGH_HALF_OF_ALL_BLOCKS =
            ((long) Abi.MAX_THREADS * Abi.THREAD_BLOCK_BYTES) >>> Integer.SIZE;

    private final List<Rule> rules = new ArrayList<>();

    record Rule(int number, Condition arguments) {}

    private HarmlessCalls() {}

    /** The most frequent come first. */
    static List<Rule> all() {
        HarmlessCalls calls = new HarmlessCalls();
        calls.allowWaiting();
        calls.allowClocks();
        calls.allowOwnSignals();
        calls.allowOwnThreadState();
        calls.allowQuestions();
        calls.allowAgentMemory();
        return List.copyOf(calls.rules);
    }

    private void allow(int number, Condition... arguments) {
        rules.add(new Rule(number, List.of(arguments).stream().reduce(new Condition(List.of()), Condition::and)));
    }

    private static Condition pointsIntoAgent(int argument) {
        return highHalf(argument, Abi.AGENT_START >>> Integer.SIZE, Abi.TEXT_START >>> Integer.SIZE);
    }

    /** An address below the agent's code, and a length of under 2 GiB. */
    private static Condition isAgentRange() {
        return highHalf(0, Abi.AGENT_START >>> Integer.SIZE, (Abi.TEXT_START >>> Integer.SIZE) - 1)
                .and(highHalf(1, 0, 0))
                .and(lowHalf(1, 0, Integer.MAX_VALUE));
    }

    /** The blocks of many threads take more than that. Their room is over twice as large as they can be. */
    private static Condition isAmongThreadBlocks() {
        long first = Abi.THREADS_START >>> Integer.SIZE;
        return highHalf(0, first, first + HIGH_HALF_OF_ALL_BLOCKS).and(highHalf(1, 0, HIGH_HALF_OF_ALL_BLOCKS));
    }

    private void allowWaiting() {
        // At any address, since the agent wakes those whom the kernel would wake when a thread ends.
        allow(SyscallNumbers.FUTEX, intIs(1, FUTEX_WAKE));
        allow(SyscallNumbers.FUTEX, intIs(1, FUTEX_WAIT), pointsIntoAgent(0));
        allow(SyscallNumbers.FUTEX, lowHalf(1, FUTEX_WAIT_BITSET, FUTEX_WAKE_BITSET), pointsIntoAgent(0));
        allow(SyscallNumbers.FUTEX, intIs(1, FUTEX_REQUEUE), pointsIntoAgent(0), pointsIntoAgent(4));
        allow(SyscallNumbers.SCHED_YIELD);
        allow(SyscallNumbers.RESTART_SYSCALL);
    }

    /** A negative clock would be another process's, or a device. */
    private void allowClocks() {
        allow(SyscallNumbers.CLOCK_GETTIME, lowHalf(0, 0, CLOCK_TAI));
        allow(SyscallNumbers.CLOCK_GETRES, lowHalf(0, 0, CLOCK_TAI));
        allow(SyscallNumbers.GETTIMEOFDAY);
        allow(SyscallNumbers.TIME);
        allow(SyscallNumbers.GETCPU);
    }

    private void allowOwnSignals() {
        allow(SyscallNumbers.RT_SIGRETURN);
        allow(SyscallNumbers.RT_SIGPROCMASK);
        allow(SyscallNumbers.RT_SIGACTION);
        allow(SyscallNumbers.RT_SIGPENDING);
        allow(SyscallNumbers.SIGALTSTACK);
        allow(SyscallNumbers.TIMER_CREATE, intIs(0, CLOCK_THREAD_CPUTIME));
        allow(SyscallNumbers.TIMER_CREATE, intIs(0, CLOCK_MONOTONIC));
        allow(SyscallNumbers.TIMER_SETTIME);
        allow(SyscallNumbers.TIMER_DELETE);
        // A flag could send it to the whole process group.
        allow(SyscallNumbers.PIDFD_SEND_SIGNAL, intIs(0, OWN_THREAD_DESCRIPTOR), intIs(3, 0));
    }

    private void allowOwnThreadState() {
        allow(SyscallNumbers.PRCTL, lowHalf(0, PR_GET_TSC, PR_SET_TSC));
        allow(SyscallNumbers.PRCTL, intIs(0, PR_GET_TID_ADDRESS));
        allow(SyscallNumbers.PRCTL, intIs(0, PR_SET_SYSCALL_USER_DISPATCH));
        allow(SyscallNumbers.ARCH_PRCTL, intIs(0, ARCH_SET_CPUID));
        allow(SyscallNumbers.SET_TID_ADDRESS);
        allow(SyscallNumbers.SET_ROBUST_LIST);
        allow(SyscallNumbers.GET_ROBUST_LIST, intIs(0, 0));
        allow(SyscallNumbers.RSEQ);
    }

    private void allowQuestions() {
        allow(SyscallNumbers.GETPID);
        allow(SyscallNumbers.GETTID);
        allow(SyscallNumbers.BRK, longIs(0, 0));
        allow(SyscallNumbers.PRLIMIT64, intIs(0, 0), longIs(2, 0));
        allow(SyscallNumbers.MSYNC, lowHalf(2, 0, MS_ASYNC));
        allow(SyscallNumbers.FCNTL, intIs(1, F_GETFD));
        allow(SyscallNumbers.FCNTL, intIs(1, F_GETFL));
        allow(SyscallNumbers.LSEEK, longIs(1, 0), intIs(2, SEEK_CUR));
    }

    /** Without mprotect, which could make a file writable that the program may only map for reading. */
    private void allowAgentMemory() {
        int shared = Kernel.MAP_SHARED | Kernel.MAP_ANONYMOUS | Kernel.MAP_NORESERVE;
        Condition isData = lowHalf(2, 0, Kernel.PROT_READ | Kernel.PROT_WRITE).and(highHalf(2, 0, 0));
        allow(SyscallNumbers.MMAP, isAgentRange(), isData, longIs(3, shared | Kernel.MAP_FIXED_NOREPLACE));
        allow(SyscallNumbers.MMAP, isAgentRange(), isData, longIs(3, shared | Kernel.MAP_FIXED));
        allow(
                SyscallNumbers.MMAP,
                longIs(1, Abi.TRAMPOLINE_AREA_BYTES),
                longIs(2, Kernel.PROT_READ | Kernel.PROT_EXEC),
                longIs(3, Kernel.MAP_PRIVATE | Kernel.MAP_ANONYMOUS | Kernel.MAP_FIXED_NOREPLACE));
        allow(SyscallNumbers.MREMAP, longIs(0, Abi.BUFFER_START), isAgentRange(), highHalf(2, 0, 0), longIs(3, 0));
        allow(SyscallNumbers.MREMAP, isAmongThreadBlocks(), highHalf(2, 0, HIGH_HALF_OF_ALL_BLOCKS), longIs(3, 0));
        allow(SyscallNumbers.MUNMAP, isAgentRange());
        allow(SyscallNumbers.MUNMAP, longIs(0, Abi.AGENT_START), longIs(1, Abi.THREADS_START - Abi.AGENT_START));
        for (Condition range : List.of(isAgentRange(), isAmongThreadBlocks())) {
            allow(SyscallNumbers.MADVISE, range, intIs(2, MADV_DONTNEED));
            allow(SyscallNumbers.MUNLOCK, range);
        }
    }
}
