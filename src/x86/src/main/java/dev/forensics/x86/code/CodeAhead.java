package dev.forensics.x86.code;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** What the next instructions tell about code that has neither symbols nor unwind tables. */
public final class CodeAhead {
    private static final int MOST_INSTRUCTIONS = 64;
    private static final int LONGEST_CALL = 8;

    private final CodeReader code;

    public CodeAhead(CodeReader code) {
        this.code = code;
    }

    private Instruction at(long address) {
        Decoder decoder =
                new Decoder(64, new ByteArrayCodeReader(code.read(address, Disassembler.MAX_INSTRUCTION_BYTES)));
        decoder.setIP(address);
        return decoder.decode();
    }

    /** The first variable or table that a short function names, such as the one that a getter returns. */
    public OptionalLong firstStaticAddress(long function) {
        Instruction next = at(function);
        for (int count = 0; count < MOST_INSTRUCTIONS && next.getFlowControl() == FlowControl.NEXT; count++) {
            boolean isAbsolute = next.getMemoryBase() == Register.NONE && next.getMemoryDisplacement64() != 0;
            if (next.getOp1Kind() == OpKind.MEMORY && (next.isIPRelativeMemoryOperand() || isAbsolute)) {
                return OptionalLong.of(next.getMemoryDisplacement64());
            }
            next = at(next.getNextIP());
        }
        return OptionalLong.empty();
    }

    /** Whether a call could have left this address on the stack. */
    public boolean followsCall(long address) {
        for (int length = 2; length <= LONGEST_CALL; length++) {
            Instruction before = at(address - length);
            if (Disassembler.isCall(before) && before.getLength() == length) {
                return true;
            }
        }
        return false;
    }

    /** Where the return address is, while the frame pointer is still, or again, the caller's. */
    public sealed interface Frameless {
        /** So many bytes above the stack pointer. */
        record OnStack(int offset) implements Frameless {}

        /** In a register, or at a distance that only the run would tell. */
        record Elsewhere() implements Frameless {}

        /** The code has a frame, or does not show that it has none. */
        record NotEvident() implements Frameless {}
    }

    /** For code that chains frame pointers. It has no frame if it is about to build one, or to return without leaving one. */
    public Frameless framelessAt(long pc) {
        int pushed = 0;
        boolean isKnown = true;
        Instruction next = at(pc);
        for (int count = 0; count < MOST_INSTRUCTIONS; count++) {
            OptionalInt above = returnAddressAbove(next);
            if (above.isPresent()) {
                return isKnown && pushed <= 0
                        ? new Frameless.OnStack(above.getAsInt() - pushed)
                        : new Frameless.Elsewhere();
            } else if (leavesFrame(next) || !goesOn(next)) {
                break;
            }
            // A push may put the return address back, and the push of the frame pointer does not move it.
            if (next.getMnemonic() == Mnemonic.PUSH) {
                if (isRegister(next, 0, Register.RBP) && setsFramePointer(at(next.getNextIP()))) {
                    return isKnown ? new Frameless.OnStack(-pushed) : new Frameless.Elsewhere();
                }
                isKnown = false;
            }
            pushed -= next.getStackPointerIncrement();
            isKnown &= !isRegister(next, 0, Register.RSP);
            next = at(next.getMnemonic() == Mnemonic.JMP ? next.getNearBranchTarget() : next.getNextIP());
        }
        return new Frameless.NotEvident();
    }

    private static OptionalInt returnAddressAbove(Instruction next) {
        if (next.getMnemonic() == Mnemonic.RET) {
            return OptionalInt.of(0);
        }
        return setsFramePointer(next) ? OptionalInt.of(Long.BYTES) : OptionalInt.empty();
    }

    private static boolean setsFramePointer(Instruction next) {
        return next.getMnemonic() == Mnemonic.MOV
                && isRegister(next, 0, Register.RBP)
                && isRegister(next, 1, Register.RSP);
    }

    private static boolean leavesFrame(Instruction next) {
        return next.getMnemonic() == Mnemonic.LEAVE
                || (next.getMnemonic() != Mnemonic.PUSH && isRegister(next, 0, Register.RBP));
    }

    private static boolean goesOn(Instruction next) {
        return next.getFlowControl() == FlowControl.NEXT
                || next.getFlowControl() == FlowControl.CONDITIONAL_BRANCH
                || (next.getFlowControl() == FlowControl.UNCONDITIONAL_BRANCH && Disassembler.hasTarget(next));
    }

    private static boolean isRegister(Instruction instruction, int operand, int register) {
        return operand < instruction.getOpCount()
                && instruction.getOpKind(operand) == OpKind.REGISTER
                && instruction.getOpRegister(operand) == register;
    }
}
