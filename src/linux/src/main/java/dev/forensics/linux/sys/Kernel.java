package dev.forensics.linux.sys;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Errno;

/** Raw system calls. As in the kernel's own interface, a failure is a negative error number. */
public final class Kernel {
    public static final int PAGE_BYTES = 4096;
    public static final int PROT_READ = 1;
    public static final int PROT_WRITE = 2;
    public static final int PROT_EXEC = 4;
    public static final int MAP_SHARED = 1;
    public static final int MAP_PRIVATE = 2;
    public static final int MAP_FIXED = 0x10;
    public static final int MAP_ANONYMOUS = 0x20;
    public static final int MAP_NORESERVE = 0x4000;
    public static final int MAP_FIXED_NOREPLACE = 0x100000;

    static {
        Native.register(Kernel.class, Platform.C_LIBRARY_NAME);
    }

    /** The calls that this JVM makes itself, or makes a tracee execute. */
    public enum Call {
        READ(0),
        WRITE(1),
        OPEN(2),
        CLOSE(3),
        STAT(4),
        FSTAT(5),
        POLL(7),
        LSEEK(8),
        MMAP(9),
        MPROTECT(10),
        MUNMAP(11),
        IOCTL(16),
        PREAD(17),
        PWRITE(18),
        MREMAP(25),
        MADVISE(28),
        GETPID(39),
        SOCKET(41),
        SENDMSG(46),
        BIND(49),
        GETSOCKNAME(51),
        GETPEERNAME(52),
        SOCKETPAIR(53),
        SETSOCKOPT(54),
        GETSOCKOPT(55),
        CLONE(56),
        WAIT4(61),
        KILL(62),
        FCNTL(72),
        FTRUNCATE(77),
        PTRACE(101),
        GETEUID(107),
        FSTATFS(138),
        PRCTL(157),
        ARCH_PRCTL(158),
        GETTID(186),
        SETXATTR(188),
        GETXATTR(191),
        FUTEX(202),
        SCHED_SETAFFINITY(203),
        SCHED_GETAFFINITY(204),
        TIMER_CREATE(222),
        TIMER_SETTIME(223),
        CLOCK_GETTIME(228),
        EPOLL_WAIT(232),
        EPOLL_CTL(233),
        TGKILL(234),
        INOTIFY_ADD_WATCH(254),
        INOTIFY_RM_WATCH(255),
        FALLOCATE(285),
        EPOLL_CREATE1(291),
        INOTIFY_INIT1(294),
        TGSIGQUEUEINFO(297),
        PRLIMIT(302),
        GETCPU(309),
        PROCESS_VM_READV(310),
        KCMP(312),
        MEMFD_CREATE(319),
        USERFAULTFD(323),
        PIDFD_SEND_SIGNAL(424),
        PIDFD_OPEN(434),
        PIDFD_GETFD(438),
        PROCESS_MADVISE(440);

        private final int number;

        Call(int number) {
            this.number = number;
        }

        public int number() {
            return number;
        }
    }

    private Kernel() {}

    private static native long syscall(long number, long a, long b, long c, long d, long e, long f);

    public static long call(Call call, long... arguments) {
        long result = syscall(
                call.number,
                orZero(arguments, 0),
                orZero(arguments, 1),
                orZero(arguments, 2),
                orZero(arguments, 3),
                orZero(arguments, 4),
                orZero(arguments, 5));
        return result == -1 ? -Native.getLastError() : result;
    }

    private static long orZero(long[] arguments, int index) {
        return index < arguments.length ? arguments[index] : 0;
    }

    /** Repeats the call when a signal for the JVM interrupts it. */
    public static long callToEnd(Call call, long... arguments) {
        long result;
        do {
            result = call(call, arguments);
        } while (result == -Errno.EINTR);
        return result;
    }

    public static boolean isError(long result) {
        return result < 0 && result >= -4095;
    }

    /** Returns the result, or throws "cannot {@code action}: reason". */
    public static long require(long result, String action) {
        if (isError(result)) {
            throw new ForensicsException("cannot " + action + ": " + Errno.describe((int) -result));
        }
        return result;
    }

    public static long pageStart(long address) {
        return address & -PAGE_BYTES;
    }

    public static long pageEnd(long address) {
        return pageStart(address + PAGE_BYTES - 1);
    }
}
