package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.dec.Decoder;
import java.nio.ByteBuffer;

/** Decodes instructions anywhere in a buffer. Their addresses and branch targets are offsets into it. */
final class Disassembler {
    static final int MAX_INSTRUCTION_BYTES = 15;

    private final ByteBuffer bytes;
    private final Cursor cursor = new Cursor();
    private final Decoder decoder = new Decoder(64, cursor);

    /** Overlapping functions in a hostile file could take quadratic time. Past this, everything is invalid. */
    private long instructionBudget;

    Disassembler(ByteBuffer bytes) {
        this.bytes = bytes;
        instructionBudget = 100_000 + 2L * bytes.limit();
    }

    Instruction decode(long offset) {
        Instruction instruction = new Instruction();
        cursor.position = instructionBudget-- > 0 ? offset : -1;
        decoder.setIP(offset);
        decoder.decode(instruction);
        return instruction;
    }

    /** The instruction at an offset, ready to be moved away from its run-time address. */
    Displaced displace(long offset, long address) {
        Instruction instruction = decode(offset);
        int displacement = instruction.isIPRelativeMemoryOperand()
                ? decoder.getConstantOffsets(instruction).displacementOffset
                : Displaced.NOT_RIP_RELATIVE;
        return new Displaced(instruction, copy(offset, instruction.getLength()), address, displacement);
    }

    byte[] copy(long offset, int length) {
        byte[] copy = new byte[length];
        bytes.get((int) offset, copy);
        return copy;
    }

    /** Whether no program would hold this instruction, so that the bytes must be data. */
    boolean isJunk(Instruction instruction) {
        return instruction.isInvalid()
                || (instruction.isPrivileged() && instruction.getCode() != Code.HLT)
                || (instruction.getLength() == 2 && bytes.getShort((int) instruction.getIP()) == 0);
    }

    static boolean hasTarget(Instruction instruction) {
        return instruction.getOp0Kind() == OpKind.NEAR_BRANCH64;
    }

    static boolean isCall(Instruction instruction) {
        return instruction.getMnemonic() == Mnemonic.CALL;
    }

    static boolean isJumpOrReturn(Instruction instruction) {
        return instruction.getMnemonic() == Mnemonic.JMP || instruction.getMnemonic() == Mnemonic.RET;
    }

    static boolean fallsThrough(Instruction instruction) {
        return !isJumpOrReturn(instruction)
                && instruction.getFlowControl() != FlowControl.EXCEPTION
                && instruction.getCode() != Code.INT3
                && instruction.getCode() != Code.HLT;
    }

    private final class Cursor extends com.github.icedland.iced.x86.dec.CodeReader {
        private long position;

        @Override
        public int readByte() {
            return position >= 0 && position < bytes.limit() ? bytes.get((int) position++) & 0xFF : -1;
        }
    }
}
