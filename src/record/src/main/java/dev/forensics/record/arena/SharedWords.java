package dev.forensics.record.arena;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Atomic access to the words of one structure in shared memory. */
record SharedWords(NativeBuffer memory, int base) {
    private static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int FUTEX_WAIT = 0;
    private static final int FUTEX_WAKE = 1;
    private static final int FUTEX_REQUEUE = 3;
    private static final long SECOND_NS = 1_000_000_000;

    int getInt(int at) {
        return (int) INTS.getVolatile(memory.bytes(), base + at);
    }

    void setInt(int at, int value) {
        INTS.setVolatile(memory.bytes(), base + at, value);
    }

    boolean swapInt(int at, int expected, int value) {
        return INTS.compareAndSet(memory.bytes(), base + at, expected, value);
    }

    void setFlag(int at, int flag, boolean on) {
        int unused = on
                ? (int) INTS.getAndBitwiseOr(memory.bytes(), base + at, flag)
                : (int) INTS.getAndBitwiseAnd(memory.bytes(), base + at, ~flag);
    }

    void addInt(int at, int value) {
        int unused = (int) INTS.getAndAdd(memory.bytes(), base + at, value);
    }

    long getLong(int at) {
        return (long) LONGS.getVolatile(memory.bytes(), base + at);
    }

    void setLong(int at, long value) {
        LONGS.setVolatile(memory.bytes(), base + at, value);
    }

    boolean swapLong(int at, long expected, long value) {
        return LONGS.compareAndSet(memory.bytes(), base + at, expected, value);
    }

    long addLong(int at, long value) {
        return (long) LONGS.getAndAdd(memory.bytes(), base + at, value) + value;
    }

    void clearBits(int at, long bits) {
        long unused = (long) LONGS.getAndBitwiseAnd(memory.bytes(), base + at, ~bits);
    }

    void clear(int from, int to) {
        memory.bytes().put(base + from, new byte[to - from]);
    }

    void sleep(int at, int expected, long timeoutNs) {
        NativeBuffer timeout = NativeBuffer.arguments(0);
        timeout.bytes().putLong(0, timeoutNs / SECOND_NS).putLong(Long.BYTES, timeoutNs % SECOND_NS);
        Kernel.call(Call.FUTEX, memory.address() + base + at, FUTEX_WAIT, expected, timeout.address());
    }

    void wake(int at, int count) {
        Kernel.call(Call.FUTEX, memory.address() + base + at, FUTEX_WAKE, count);
    }

    boolean hasSleeper(int at) {
        long address = memory.address() + base + at;
        return Kernel.call(Call.FUTEX, address, FUTEX_REQUEUE, 0, 1, address) != 0;
    }

    void addAndWake(int at, int count) {
        addInt(at, 1);
        wake(at, count);
    }
}
