package dev.forensics.x86.code;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** The few instructions that are recognised or written without a decoder. */
public final class Encodings {
    public static final byte BREAKPOINT = (byte) 0xcc;
    public static final byte SHORT_JUMP = (byte) 0xeb;
    public static final int BREAKPOINT_BYTES = 1;
    public static final int JUMP_BYTES = 5;
    public static final int SYSTEM_CALL_BYTES = 2;
    public static final int LONGEST_INSTRUCTION = 15;

    /** The kernel turns a uprobe on one of these into a call, and leaves some of that behind afterwards. */
    public static final List<ByteBuffer> LONG_NOPS = List.of(
            ByteBuffer.wrap(HexFormat.of().parseHex("0f1f440000")),
            ByteBuffer.wrap(HexFormat.of().parseHex("662e0f1f840000000000")));

    /** Of the {@code int} that replaces an {@link OutsideInstruction}. */
    public static final int TRAP_BYTES = 2;

    static final int SHORT_JUMP_BYTES = 2;
    private static final byte MOVE_TO_EAX = (byte) 0xb8;
    private static final int CALL_NUMBER_LIMIT = 512;

    private Encodings() {}

    public static boolean isSystemCall(byte[] code, int at) {
        return at + SYSTEM_CALL_BYTES <= code.length && code[at] == 0x0f && code[at + 1] == 0x05;
    }

    /** The last number of a system call that these bytes seem to load. */
    public static OptionalInt lastCallNumberIn(byte[] code) {
        ByteBuffer bytes = ByteBuffer.wrap(code).order(ByteOrder.LITTLE_ENDIAN);
        for (int at = code.length - 1 - Integer.BYTES; at >= 0; at--) {
            if (code[at] == MOVE_TO_EAX && Integer.compareUnsigned(bytes.getInt(at + 1), CALL_NUMBER_LIMIT) < 0) {
                return OptionalInt.of(bytes.getInt(at + 1));
            }
        }
        return OptionalInt.empty();
    }

    /** An {@code int3}. */
    public static byte[] breakpoint() {
        return new byte[] {BREAKPOINT};
    }

    /** Where the breakpoint is that has stopped a thread at {@code pc}. */
    public static long breakpointBefore(long pc) {
        return pc - BREAKPOINT_BYTES;
    }

    /** Whether an {@code int} begins there. */
    public static boolean isTrap(byte[] code, int at) {
        return at < code.length && code[at] == (byte) 0xcd;
    }

    public static boolean pushesFlags(byte[] code) {
        return code.length > 0 && code[0] == (byte) 0x9c;
    }

    /** Whether it is a string instruction of which a single step does just one round. */
    public static boolean isRepeated(byte[] code) {
        return code.length > 1
                && ((code[0] & 0xfe) == 0xf2 || (code[1] & 0xfe) == 0xf2)
                && ProbePlanner.isRepeatedString(code);
    }

    /** Empty if the code at {@code address} is no short jump. */
    public static OptionalLong shortJumpTarget(long address, byte[] code) {
        return code.length >= SHORT_JUMP_BYTES && code[0] == SHORT_JUMP
                ? OptionalLong.of(address + SHORT_JUMP_BYTES + code[1])
                : OptionalLong.empty();
    }
}
