package dev.forensics.record.resume;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** The rest of a wait with a relative timeout. Nothing is planned where making the whole call again is right. */
record CutWaits(int pid, ProcessMemory memory, CutCall call, Remainder rest) {
    /** Less is within what a timeout may be late by anyway. */
    private static final long NOTICEABLE_NS = 5_000_000;

    private static final long SECOND_NS = 1_000_000_000;
    private static final int TIMESPEC_BYTES = 16;
    private static final int TIMER_ABSTIME = 1;
    /** GETEVENTS and EXT_ARG, without ABS_TIMER and EXT_ARG_REG. */
    private static final int RING_WAIT_WITH_STRUCTURE = 0x09;

    private static final int RING_WAIT_FLAGS = 0x69;
    private static final long POLLIN = 1;
    private static final long POLLOUT = 4;
    /** Realtime, monotonic, boot time and TAI. The others count CPU time, or wake the machine. */
    private static final Set<Integer> WALL_CLOCKS = Set.of(0, 1, 7, 11);

    void plan() {
        switch (call.number()) {
            case SyscallNumbers.SELECT, SyscallNumbers.PSELECT6 -> takeOverTimeLeft(4);
            case SyscallNumbers.PPOLL -> takeOverTimeLeft(2);
            case SyscallNumbers.POLL -> shortenMilliseconds(2);
            case SyscallNumbers.EPOLL_WAIT, SyscallNumbers.EPOLL_PWAIT -> shortenMilliseconds(3);
            case SyscallNumbers.EPOLL_PWAIT2, SyscallNumbers.SEMTIMEDOP -> shortenTimespec(3);
            case SyscallNumbers.IO_GETEVENTS, SyscallNumbers.IO_PGETEVENTS -> shortenTimespec(4);
            case SyscallNumbers.IO_URING_ENTER -> shortenRingWait();
            case SyscallNumbers.RT_SIGTIMEDWAIT -> shortenTimespec(2);
            case SyscallNumbers.NANOSLEEP -> shortenSleep(0, true);
            case SyscallNumbers.CLOCK_NANOSLEEP -> {
                if ((call.argument(1) & TIMER_ABSTIME) == 0) {
                    shortenSleep(2, WALL_CLOCKS.contains((int) call.argument(0)));
                }
            }
            case SyscallNumbers.FUTEX -> {
                if (call.hasRelativeFutexTimeout()) {
                    shortenTimespec(3);
                }
            }
            case SyscallNumbers.READ,
                    SyscallNumbers.READV,
                    SyscallNumbers.RECVFROM,
                    SyscallNumbers.RECVMSG,
                    SyscallNumbers.ACCEPT,
                    SyscallNumbers.ACCEPT4 -> awaitSocket(POLLIN);
            case SyscallNumbers.WRITE, SyscallNumbers.WRITEV, SyscallNumbers.SENDTO, SyscallNumbers.SENDMSG ->
                awaitSocket(POLLOUT);
            default -> {}
        }
    }

    /** The kernel has written the time left, but the agent may have given it a copy. */
    private void takeOverTimeLeft(int index) {
        if (call.argument(index) != call.inKernel().callArgument(index) && isWritable(call.argument(index))) {
            memory.write(call.argument(index), memory.read(call.inKernel().callArgument(index), TIMESPEC_BYTES));
        }
    }

    /** A write from outside would also change a constant. */
    private boolean isWritable(long address) {
        return memory.mapsOverlapping(address, address + TIMESPEC_BYTES).stream()
                .allMatch(MapsEntry::isWritable);
    }

    private long millisecondsLeft(long timeoutNs) {
        return Math.max(0, TimeUnit.NANOSECONDS.toMillis(timeoutNs) - TimeUnit.NANOSECONDS.toMillis(call.waitedNs()));
    }

    private void shortenMilliseconds(int index) {
        int timeout = (int) call.argument(index);
        if (timeout > 0 && call.waitedNs() >= NOTICEABLE_NS) {
            rest.add(0).with(index, millisecondsLeft(TimeUnit.MILLISECONDS.toNanos(timeout)));
        }
    }

    private void shortenTimespec(int index) {
        if (call.argument(index) == 0 || call.waitedNs() < NOTICEABLE_NS) {
            return;
        }
        rest.add(0).with(index, storeShortened(call.argument(index)));
    }

    /** The timeout is the last of three words that the call points to. */
    private void shortenRingWait() {
        ByteBuffer words = memory.readBuffer(call.argument(4), 3 * Long.BYTES);
        long timeout = words.getLong(2 * Long.BYTES);
        if ((call.argument(3) & RING_WAIT_FLAGS) == RING_WAIT_WITH_STRUCTURE
                && timeout != 0
                && call.waitedNs() >= NOTICEABLE_NS) {
            rest.add(0).with(4, rest.store(words.getLong(0), words.getLong(Long.BYTES), storeShortened(timeout)));
        }
    }

    private long storeShortened(long timespec) {
        ByteBuffer timeout = memory.readBuffer(timespec, TIMESPEC_BYTES);
        long nanoseconds = timeout.getLong(Long.BYTES) - call.waitedNs();
        long seconds = timeout.getLong(0) + Math.floorDiv(nanoseconds, SECOND_NS);
        return seconds < 0 ? rest.store(0, 0) : rest.store(seconds, Math.floorMod(nanoseconds, SECOND_NS));
    }

    /** If the next argument is a pointer, the kernel has written the time left there. It may be the first one again. */
    private void shortenSleep(int index, boolean isOnWallClock) {
        long timeLeft = call.inKernel().callArgument(index + 1);
        if (timeLeft == 0 || call.hasFaultedSleep()) {
            if (isOnWallClock && memory.read(call.argument(index), TIMESPEC_BYTES).length == TIMESPEC_BYTES) {
                shortenTimespec(index);
            }
        } else if (call.argument(index) == call.argument(index + 1) && isWritable(call.argument(index))) {
            takeOverTimeLeft(index + 1);
        } else {
            rest.add(0).with(index, rest.store(memory.readLong(timeLeft), memory.readLong(timeLeft + Long.BYTES)));
        }
    }

    /** A socket's timeout is no argument, so poll waits for what is left of it. A sandbox might punish that call. */
    private void awaitSocket(long event) {
        if (call.result() != -Errno.EINTR
                || call.waitedNs() < NOTICEABLE_NS
                || ProcFiles.threads(pid).stream().anyMatch(tid -> ProcFiles.statusNumber(tid, "Seccomp") != 0)) {
            return;
        }
        long timeoutNs = SocketOptions.timeoutNs(pid, call.argument(0), event == POLLOUT);
        if (timeoutNs > 0) {
            long request = rest.store(Integer.toUnsignedLong((int) call.argument(0)) | event << Integer.SIZE);
            Remainder.Step poll = rest.add(-Errno.EAGAIN)
                    .with(0, request)
                    .with(1, 1)
                    .with(2, Math.min(millisecondsLeft(timeoutNs), Integer.MAX_VALUE));
            poll.number = SyscallNumbers.POLL;
            poll.leadingOn = 1;
            rest.add(0);
        }
    }
}
