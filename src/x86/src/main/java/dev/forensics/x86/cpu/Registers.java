package dev.forensics.x86.cpu;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/** A thread's integer registers: the sixteen general ones in the order of their encoding, rip, the flags and fs_base. */
public final class Registers {
    public static final int RAX = 0;
    public static final int RCX = 1;
    public static final int RDX = 2;
    public static final int RBX = 3;
    public static final int RSP = 4;
    public static final int RBP = 5;
    public static final int RSI = 6;
    public static final int RDI = 7;
    public static final int R8 = 8;
    public static final int R9 = 9;
    public static final int R10 = 10;
    public static final int R11 = 11;
    public static final int GENERAL_COUNT = 16;
    public static final int RIP = 16;
    public static final int FLAGS = 17;
    public static final int FS_BASE = 18;
    public static final int COUNT = 19;
    public static final int BYTES = COUNT * Long.BYTES;

    /** In {@link #FLAGS}: the next instruction runs although a debug register watches it. */
    public static final long RESUME_FLAG = 0x10000;

    /** Where {@link #write} puts the pc. */
    public static final int PC_AT = RIP * Long.BYTES;

    /** In {@link #FLAGS}: a trap follows the next instruction. */
    private static final long TRAP_FLAG = 0x100;

    private static final List<String> NAMES =
            List.of("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip eflags fs_base".split(" "));
    private static final int[] CALL_ARGUMENTS = {RDI, RSI, RDX, R10, R8, R9};

    private final long[] values = new long[COUNT];

    /** Reads {@link #BYTES} from a little-endian buffer's position. */
    public static Registers read(ByteBuffer from) {
        Registers registers = new Registers();
        for (int i = 0; i < COUNT; i++) {
            registers.values[i] = from.getLong();
        }
        return registers;
    }

    public void write(ByteBuffer to) {
        for (long value : values) {
            to.putLong(value);
        }
    }

    public byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
        write(bytes);
        return bytes.array();
    }

    public static String name(int register) {
        return NAMES.get(register);
    }

    public long get(int register) {
        return values[register];
    }

    public Registers set(int register, long value) {
        values[register] = value;
        return this;
    }

    public long pc() {
        return values[RIP];
    }

    public Registers setPc(long address) {
        return set(RIP, address);
    }

    public long stackPointer() {
        return values[RSP];
    }

    public Registers setStackPointer(long address) {
        return set(RSP, address);
    }

    public long flags() {
        return values[FLAGS];
    }

    /** At the entry of a system call. */
    public int callNumber() {
        return (int) values[RAX];
    }

    public Registers setCallNumber(long number) {
        return set(RAX, number);
    }

    /** After a system call. */
    public long callResult() {
        return values[RAX];
    }

    public Registers setCallResult(long result) {
        return set(RAX, result);
    }

    public long threadPointer() {
        return values[FS_BASE];
    }

    public Registers setThreadPointer(long address) {
        return set(FS_BASE, address);
    }

    /** A copy whose next instruction runs although a debug register watches it. */
    public Registers pastBreakpoint() {
        return copy().set(FLAGS, values[FLAGS] | RESUME_FLAG);
    }

    /** Removes the trace of a single step. */
    public void clearStepping() {
        values[FLAGS] = withoutStepping(values[FLAGS]);
    }

    /** The same for flags that the program has saved. */
    public static long withoutStepping(long flags) {
        return flags & ~TRAP_FLAG;
    }

    /** Gives the general registers that {@code changed} has a bit for the next of the values, and flips some flags. */
    public void change(long changed, List<Long> newValues, long flippedFlags) {
        Iterator<Long> next = newValues.iterator();
        for (int register = 0; register < GENERAL_COUNT; register++) {
            if (((changed >> register) & 1) != 0) {
                values[register] = next.next();
            }
        }
        values[FLAGS] ^= flippedFlags;
    }

    public void setAll(Registers other) {
        System.arraycopy(other.values, 0, values, 0, COUNT);
    }

    public boolean hasSameGeneral(Registers other) {
        return Arrays.equals(values, 0, GENERAL_COUNT, other.values, 0, GENERAL_COUNT);
    }

    public boolean hasSamePcAndGeneral(Registers other) {
        return pc() == other.pc() && hasSameGeneral(other);
    }

    /** A copy in which a repeated string instruction has got as far as it has there. */
    public Registers withProgressOf(Registers other) {
        Registers copy = copy();
        for (int register : new int[] {RCX, RSI, RDI}) {
            copy.values[register] = other.values[register];
        }
        return copy;
    }

    /** For a condition as x86 encodes it. They come in pairs, of which the second is the opposite of the first. */
    public boolean meets(int condition) {
        long flags = values[FLAGS];
        boolean carry = (flags & 0x1) != 0;
        boolean zero = (flags & 0x40) != 0;
        boolean sign = (flags & 0x80) != 0;
        boolean overflow = (flags & 0x800) != 0;
        boolean[] conditions = {
            overflow, carry, zero, carry || zero, sign, (flags & 0x4) != 0, sign != overflow, zero || sign != overflow
        };
        return conditions[condition / 2] == (condition % 2 == 0);
    }

    public long callArgument(int index) {
        return values[CALL_ARGUMENTS[index]];
    }

    public Registers setCallArgument(int index, long value) {
        return set(CALL_ARGUMENTS[index], value);
    }

    public Registers copy() {
        Registers copy = new Registers();
        System.arraycopy(values, 0, copy.values, 0, COUNT);
        return copy;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Registers registers && Arrays.equals(values, registers.values);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(values);
    }
}
