package dev.forensics.debug.travel;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.process.AddressSpace;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.cpu.Registers;
import java.util.OptionalLong;
import java.util.function.Consumer;

/**
 * Answers the calls of an {@link Diversion}: enough to allocate, to print, and to read a clock that stands still. Any
 * other call fails with ENOSYS.
 */
record DiversionKernel(PositionedReplay replay, int tid, Consumer<byte[]> output) {
    private static final int LONGEST_WRITE = 1 << 16;
    private static final int MOST_PIECES = 64;
    private static final int IOVEC_BYTES = 16;
    private static final int CLOCK_REALTIME = 0;
    private static final int CLOCK_REALTIME_COARSE = 5;
    private static final long SECOND_NS = 1_000_000_000;

    /** Sets the result. False for a call that would end the thread. */
    boolean answer(Registers call) {
        int number = call.callNumber();
        if (number == SyscallNumbers.EXIT || number == SyscallNumbers.EXIT_GROUP) {
            return false;
        }
        call.setCallResult(resultOf(number, call));
        return true;
    }

    private long resultOf(int number, Registers call) {
        long first = call.callArgument(0);
        long second = call.callArgument(1);
        long third = call.callArgument(2);
        boolean isToConsole = first == 1 || first == 2;
        return switch (number) {
            case SyscallNumbers.WRITE -> isToConsole ? print(second, third) : -Errno.ENOSYS;
            case SyscallNumbers.WRITEV -> isToConsole ? printPieces(second, third) : -Errno.ENOSYS;
            case SyscallNumbers.MMAP ->
                (call.callArgument(3) & (Kernel.MAP_ANONYMOUS | Kernel.MAP_FIXED)) == Kernel.MAP_ANONYMOUS
                        ? map(call.pc(), Kernel.pageEnd(second), (int) third & 7)
                        : -Errno.ENOSYS;
            case SyscallNumbers.MPROTECT -> protect(first, first + Kernel.pageEnd(second), (int) third & 7);
            // A break that never moves makes malloc turn to mmap.
            case SyscallNumbers.BRK -> 0;
            case SyscallNumbers.GETPID -> replay.process().pid();
            case SyscallNumbers.GETTID -> tid;
            case SyscallNumbers.CLOCK_GETTIME ->
                storeTime(
                        second,
                        (int) first == CLOCK_REALTIME || (int) first == CLOCK_REALTIME_COARSE
                                ? wallClockNs()
                                : replay.timeNs(),
                        1);
            case SyscallNumbers.GETTIMEOFDAY -> storeTime(first, wallClockNs(), 1000);
            default -> -Errno.ENOSYS;
        };
    }

    private long print(long address, long length) {
        byte[] bytes = replay.code().read(address, (int) Math.max(0, Math.min(LONGEST_WRITE, length)));
        output.accept(bytes);
        return bytes.length;
    }

    private long printPieces(long vector, long count) {
        ProcessMemory memory = replay.process().memory();
        long printed = 0;
        for (long i = 0; i < Math.min(count, MOST_PIECES); i++) {
            long piece = vector + i * IOVEC_BYTES;
            printed += print(memory.readLong(piece), memory.readLong(piece + Long.BYTES));
        }
        return printed;
    }

    private long map(long near, long bytes, int protection) {
        AddressSpace space = replay.process().space();
        OptionalLong start =
                bytes > 0 && bytes <= Integer.MAX_VALUE ? space.findNear(near, bytes) : OptionalLong.empty();
        start.ifPresent(address -> space.map(Mapping.anonymous(address, address + bytes, protection)));
        return start.orElse(-Errno.ENOMEM);
    }

    private long protect(long start, long end, int protection) {
        if (start != Kernel.pageStart(start) || !isMapped(start, end)) {
            return -Errno.ENOMEM;
        }
        replay.process().space().protect(start, end, protection);
        return 0;
    }

    private boolean isMapped(long start, long end) {
        return start < end && replay.process().space().reach(start, end) == end;
    }

    private long wallClockNs() {
        return replay.timeNs() + replay.history.recording.manifest().host().wallClockOffsetNs();
    }

    private long storeTime(long address, long timeNs, long unitNs) {
        byte[] time = ProcessMemory.littleEndian(2 * Long.BYTES)
                .putLong(timeNs / SECOND_NS)
                .putLong(timeNs % SECOND_NS / unitNs)
                .array();
        if (!isMapped(address, address + time.length)) {
            return -Errno.EFAULT;
        }
        replay.process().space().write(address, time);
        return 0;
    }
}
