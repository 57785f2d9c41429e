package dev.forensics.x86.ptrace;

import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The kernel's {@code struct user_regs_struct}, which is also the register set of a core file. */
public final class UserRegisters {
    public static final int BYTES = 27 * Long.BYTES;

    /** Where each of {@link Registers} lies, in words. */
    private static final int[] PLACES = {10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0, 16, 18, 21};

    private static final int CALL_NUMBER_AT = 15 * Long.BYTES;
    private static final int CODE_SEGMENT_AT = 17 * Long.BYTES;
    private static final int STACK_SEGMENT_AT = 20 * Long.BYTES;
    private static final int GS_BASE_AT = 22 * Long.BYTES;
    private static final long CODE_SEGMENT_64 = 0x33;
    private static final long STACK_SEGMENT = 0x2b;

    private final ByteBuffer bytes;

    UserRegisters(byte[] bytes) {
        this.bytes = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Fills the start of a zeroed little-endian buffer. */
    public static void encode(Registers registers, long gsBase, ByteBuffer to) {
        for (int register = 0; register < Registers.COUNT; register++) {
            to.putLong(PLACES[register] * Long.BYTES, registers.get(register));
        }
        to.putLong(CALL_NUMBER_AT, -1)
                .putLong(CODE_SEGMENT_AT, CODE_SEGMENT_64)
                .putLong(STACK_SEGMENT_AT, STACK_SEGMENT)
                .putLong(GS_BASE_AT, gsBase);
    }

    byte[] toBytes() {
        return bytes.array().clone();
    }

    /** A copy in which the system call has another result. */
    public UserRegisters withResult(long result) {
        UserRegisters changed = new UserRegisters(toBytes());
        changed.bytes.putLong(PLACES[Registers.RAX] * Long.BYTES, result);
        return changed;
    }

    public Registers program() {
        Registers registers = new Registers();
        for (int register = 0; register < Registers.COUNT; register++) {
            registers.set(register, bytes.getLong(PLACES[register] * Long.BYTES));
        }
        return registers.set(Registers.FLAGS, registers.get(Registers.FLAGS) & ~Registers.RESUME_FLAG);
    }

    /** The system call that the thread is in, or a negative number. */
    public long callNumber() {
        return bytes.getLong(CALL_NUMBER_AT);
    }

    public long gsBase() {
        return bytes.getLong(GS_BASE_AT);
    }

    public boolean is64Bit() {
        return bytes.getLong(CODE_SEGMENT_AT) == CODE_SEGMENT_64;
    }
}
