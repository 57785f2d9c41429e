package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.refused;
import static dev.forensics.trace.syscall.Row.special;
import static dev.forensics.trace.syscall.SyscallNumbers.FUTEX;
import static dev.forensics.trace.syscall.SyscallNumbers.FUTEX_REQUEUE;
import static dev.forensics.trace.syscall.SyscallNumbers.FUTEX_WAIT;
import static dev.forensics.trace.syscall.SyscallNumbers.FUTEX_WAITV;
import static dev.forensics.trace.syscall.SyscallNumbers.FUTEX_WAKE;
import static dev.forensics.trace.syscall.SyscallNumbers.GET_ROBUST_LIST;
import static dev.forensics.trace.syscall.SyscallNumbers.SET_ROBUST_LIST;

import dev.forensics.linux.abi.Errno;
import java.util.List;

/** Futexes. */
final class FutexCalls {
    private static final int FUTEX_PRIVATE_FLAG = 128;
    private static final int FUTEX_CLOCK_REALTIME = 256;
    private static final String NUMA_LIMIT = "The node number that FUTEX2_NUMA writes is not recorded.";

    private FutexCalls() {}

    static List<Row> rows() {
        return List.of(
                fallback(
                                FUTEX,
                                "futex(pointer word, flags operation, uint value, hex timeout, pointer second_word, uint third)")
                        .variants("operation", ~(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME), operations()),
                blocks(FUTEX_WAITV, "futex_waitv(pointer waiters, uint count, flags, pointer deadline, int clock)")
                        .partial(NUMA_LIMIT),
                blocks(
                                FUTEX_WAIT,
                                "futex_wait(pointer word, hex expected, hex bits, flags, pointer deadline, int clock)")
                        .partial(NUMA_LIMIT),
                plain(FUTEX_WAKE, "futex_wake(pointer word, hex bits, int count, flags)")
                        .partial(NUMA_LIMIT),
                plain(FUTEX_REQUEUE, "futex_requeue(pointer waiters, flags, int wake, int requeue)")
                        .partial(NUMA_LIMIT),
                special(SET_ROBUST_LIST, "set_robust_list(pointer head, size)"),
                plain(GET_ROBUST_LIST, "get_robust_list(pid, out head, out size)")
                        .fixed("head", Layout.LONG)
                        .fixed("size", Layout.LONG));
    }

    private static List<Row> operations() {
        return List.of(
                blocks(0, "FUTEX_WAIT(uint expected, pointer timeout)"),
                plain(1, "FUTEX_WAKE(int count)"),
                refused(2, "FUTEX_FD(signal)", Errno.ENOSYS).note("Removed from Linux."),
                plain(3, "FUTEX_REQUEUE(int wake, int requeue, pointer target)"),
                plain(4, "FUTEX_CMP_REQUEUE(int wake, int requeue, pointer target, uint expected)"),
                special(5, "FUTEX_WAKE_OP(int wake, int second_wake, out second_word, flags change)")
                        .whenObserved(Handling.PLAIN)
                        .fixed("second_word", Layout.INT),
                // A lock that times out has still set the waiters bit.
                special(6, "FUTEX_LOCK_PI(uint unused, pointer deadline)")
                        .whenObserved(Handling.BLOCKS)
                        .fixed("word", Layout.INT)
                        .evenOnFailure(),
                special(13, "FUTEX_LOCK_PI2(uint unused, pointer deadline)")
                        .whenObserved(Handling.BLOCKS)
                        .fixed("word", Layout.INT)
                        .evenOnFailure(),
                special(8, "FUTEX_TRYLOCK_PI()")
                        .whenObserved(Handling.PLAIN)
                        .fixed("word", Layout.INT)
                        .evenOnFailure(),
                special(7, "FUTEX_UNLOCK_PI()").whenObserved(Handling.PLAIN).fixed("word", Layout.INT),
                special(0x207, "FUTEX_UNLOCK_PI_LIST64(uint unused, hex also_unused, out pending)")
                        .whenObserved(Handling.PLAIN)
                        .fixed("word", Layout.INT)
                        .fixed("pending", Layout.LONG),
                special(0x607, "FUTEX_UNLOCK_PI_LIST32(uint unused, hex also_unused, out pending)")
                        .whenObserved(Handling.PLAIN)
                        .fixed("word", Layout.INT)
                        .fixed("pending", Layout.INT),
                blocks(9, "FUTEX_WAIT_BITSET(uint expected, pointer deadline, hex unused, flags bits)"),
                plain(10, "FUTEX_WAKE_BITSET(int count, hex unused, hex also_unused, flags bits)"),
                blocks(11, "FUTEX_WAIT_REQUEUE_PI(uint expected, pointer deadline, pointer lock)")
                        .note("The lock is written by the thread that hands it over."),
                special(12, "FUTEX_CMP_REQUEUE_PI(int wake, int requeue, out lock, uint expected)")
                        .whenObserved(Handling.PLAIN)
                        .fixed("lock", Layout.INT)
                        .evenOnFailure());
    }
}
