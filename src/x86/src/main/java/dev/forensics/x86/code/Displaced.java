package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** An instruction that is to run away from its own address, with the same effect. */
final class Displaced {
    static final int NOT_RIP_RELATIVE = -1;

    private static final int MODRM_REG = 0x38;
    private static final int PUSH_EXTENSION = 6;
    private static final int JUMP_EXTENSION = 4;

    private final Instruction instruction;
    private final byte[] bytes;
    private final long address;
    private final int displacementOffset;

    Displaced(Instruction instruction, byte[] bytes, long address, int displacementOffset) {
        this.instruction = instruction;
        this.bytes = bytes;
        this.address = address;
        this.displacementOffset = displacementOffset;
    }

    Instruction instruction() {
        return instruction;
    }

    Displaced shifted(long distance) {
        return new Displaced(instruction, bytes, address + distance, displacementOffset);
    }

    int length() {
        return bytes.length;
    }

    long nextAddress() {
        return address + bytes.length;
    }

    /** False for invalid bytes, far calls, transactions, and calls whose width depends on the CPU's vendor. */
    boolean isMovable() {
        if (instruction.isInvalid() || instruction.getMnemonic() == Mnemonic.XBEGIN) {
            return false;
        }
        if (instruction.isCallNearIndirect()) {
            int opcode = indexOf(0xFF, bytes.length);
            return indexOf(0x66, opcode) < 0 || (bytes[opcode - 1] & 0xF8) == 0x48;
        }
        return !Disassembler.isCall(instruction) || instruction.isCallNear();
    }

    /** The address of the rip-relative operand, if there is one, else the instruction's own. */
    long anchor() {
        return displacementOffset == NOT_RIP_RELATIVE
                ? address
                : nextAddress() + littleEndian(bytes).getInt(displacementOffset);
    }

    boolean canRunAt(long newAddress) {
        return displacementOffset == NOT_RIP_RELATIVE || Assembler.fitsInt(anchor() - (newAddress + bytes.length));
    }

    /** Emits anything but a call. Where the original falls through, so does the copy. */
    void emit(Assembler out) {
        if (!Disassembler.hasTarget(instruction)) {
            out.append(copyFor(out.here()));
        } else if (instruction.isJmpShortOrNear()) {
            out.jump(target());
        } else {
            emitConditional(out);
        }
    }

    /**
     * Emits a call that pushes the original return address. An indirect call's operand is read by a push, so that a bad
     * operand and a full stack both fault in the first instruction, with the registers unchanged.
     *
     * @param scratch eight writable bytes nearby
     */
    void emitCall(Assembler out, long scratch) {
        boolean indirect = instruction.isCallNearIndirect();
        if (indirect) {
            byte[] push = copyFor(out.here());
            int modRm = indexOf(0xFF, bytes.length) + 1;
            push[modRm] = (byte) ((push[modRm] & ~MODRM_REG) | PUSH_EXTENSION << 3);
            out.append(push).emit(0x8F).memory(0, scratch); // pop [scratch]
        }
        long returnAddressSlot = (out.here() + 32) & -8;
        out.emit(0xFF).memory(PUSH_EXTENSION, returnAddressSlot);
        if (indirect) {
            out.emit(0xFF).memory(JUMP_EXTENSION, scratch);
        } else {
            out.jump(target());
        }
        while (out.here() < returnAddressSlot) {
            out.emit(0xCC);
        }
        out.int64(nextAddress());
    }

    /** The short form is the only one that loop and jrcxz have, so it hops to a jump of any distance. */
    private void emitConditional(Assembler out) {
        int opcode = instruction.isJccNear() ? 0x70 | (bytes[bytes.length - 5] & 0x0F) : bytes[bytes.length - 2];
        if (!instruction.isJccNear() && indexOf(0x67, bytes.length - 2) >= 0) {
            out.emit(0x67); // counts in ecx
        }
        int taken = out.forwardJump(opcode);
        int notTaken = out.forwardJump(0xEB);
        out.land(taken);
        out.jump(target());
        out.land(notTaken);
    }

    long target() {
        return address + instruction.getNearBranchTarget() - instruction.getIP();
    }

    private byte[] copyFor(long newAddress) {
        byte[] copy = bytes.clone();
        if (displacementOffset != NOT_RIP_RELATIVE) {
            littleEndian(copy).putInt(displacementOffset, Math.toIntExact(anchor() - (newAddress + bytes.length)));
        }
        return copy;
    }

    private int indexOf(int value, int limit) {
        for (int i = 0; i < limit; i++) {
            if (bytes[i] == (byte) value) {
                return i;
            }
        }
        return -1;
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
