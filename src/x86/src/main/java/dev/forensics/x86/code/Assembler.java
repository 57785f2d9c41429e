package dev.forensics.x86.code;

import java.util.Arrays;

/** Collects machine code for a known address. Nothing that it emits by name changes a flag. */
final class Assembler {
    static final int RAX = 0;
    static final int RCX = 1;
    static final int R11 = 11;

    private final long origin;
    private byte[] code = new byte[64];
    private int size;

    Assembler(long origin) {
        this.origin = origin;
    }

    static boolean fitsInt(long distance) {
        return distance == (int) distance;
    }

    static boolean jumpReaches(long from, long to) {
        return fitsInt(to - (from + Encodings.JUMP_BYTES));
    }

    /** Replaces the first five bytes at an address by a jump. */
    static Patch jumpPatch(long address, byte[] original, long target) {
        byte[] jump = new Assembler(address).emit(0xE9).relative(target).toBytes();
        return new Patch(address, Arrays.copyOf(original, Encodings.JUMP_BYTES), jump);
    }

    long here() {
        return origin + size;
    }

    byte[] toBytes() {
        return Arrays.copyOf(code, size);
    }

    Assembler emit(int... values) {
        for (int value : values) {
            if (size == code.length) {
                code = Arrays.copyOf(code, size * 2);
            }
            code[size++] = (byte) value;
        }
        return this;
    }

    Assembler append(byte[] bytes) {
        for (byte value : bytes) {
            emit(value);
        }
        return this;
    }

    Assembler int32(int value) {
        return emit(value, value >> 8, value >> 16, value >> 24);
    }

    Assembler int64(long value) {
        return int32((int) value).int32((int) (value >> 32));
    }

    /** The 32-bit distance to a target, as the last field of an instruction. */
    Assembler relative(long target) {
        return int32(Math.toIntExact(target - (here() + Integer.BYTES)));
    }

    /** A ModRM byte and a displacement for {@code [rip + distance]}, as the end of an instruction. */
    Assembler memory(int register, long address) {
        return emit((register & 7) << 3 | 5).relative(address);
    }

    Assembler moveImmediate(int register, long value) {
        return emit(0x48 | register >> 3, 0xB8 | (register & 7)).int64(value);
    }

    /** A jump of any distance. */
    Assembler jump(long target) {
        return jumpReaches(here(), target)
                ? emit(0xE9).relative(target)
                : emit(0xFF, 0x25).int32(0).int64(target);
    }

    Assembler jumpThroughR11(long target) {
        return moveImmediate(R11, target).emit(0x41, 0xFF, 0xE3);
    }

    /** A short conditional jump, whose target is given later to {@link #land}. */
    int forwardJump(int opcode) {
        emit(opcode, 0);
        return size;
    }

    void land(int forwardJump) {
        int distance = size - forwardJump;
        if (distance > Byte.MAX_VALUE) {
            throw new IllegalStateException("a short jump cannot cross " + distance + " bytes");
        }
        code[forwardJump - 1] = (byte) distance;
    }

    /** A 32-bit distance as the last field of an instruction, whose target is given later to {@link #landFar}. */
    int farDistance() {
        return int32(0).size;
    }

    void landFar(int farDistance) {
        int end = size;
        size = farDistance - Integer.BYTES;
        int32(end - farDistance);
        size = end;
    }

    /** Fills with int3 up to a multiple of a power of two. */
    Assembler align(int boundary) {
        while ((here() & (boundary - 1)) != 0) {
            emit(0xCC);
        }
        return this;
    }
}
