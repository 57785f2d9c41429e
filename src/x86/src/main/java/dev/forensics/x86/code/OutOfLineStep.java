package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A single step without the trap flag, which a program could see. The code does what one instruction does, at any
 * address, and ends in a breakpoint. The thread then goes on {@code distance} bytes from that instruction.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record OutOfLineStep(byte[] code, long distance) {
    private static final byte[] DROP_RETURN_ADDRESS = {0x48, (byte) 0x8D, 0x64, 0x24, 0x08}; // lea rsp, [rsp + 8]

    /**
     * Empty for calls, indirect jumps, and instructions that use or keep their own address or read the outside world.
     *
     * @param returnAddress the word on top of the stack, if it points to code
     */
    public static Optional<OutOfLineStep> over(
            byte[] codeAtPc, Registers registers, Supplier<Optional<Long>> returnAddress) {
        Instruction instruction = new Disassembler(ByteBuffer.wrap(codeAtPc)).decode(0);
        int length = instruction.getLength();
        if (instruction.isJmpShortOrNear() || instruction.isJccShortOrNear()) {
            boolean isTaken = instruction.isJmpShortOrNear() || registers.meets(instruction.getConditionCode() - 1);
            return Optional.of(of(new byte[0], isTaken ? instruction.getNearBranchTarget() : length));
        }
        if (instruction.getCode() == Code.RETNQ) {
            return returnAddress.get().map(address -> of(DROP_RETURN_ADDRESS, address - registers.pc()));
        }
        boolean isX87 = instruction.getCode() >= Code.FADD_M32FP && instruction.getCode() < Code.LOOPNE_REL8_16_CX;
        boolean runsAnywhere = instruction.getFlowControl() == FlowControl.NEXT
                && !instruction.isIPRelativeMemoryOperand()
                && !isX87
                && OutsideInstruction.of(instruction).isEmpty();
        return runsAnywhere ? Optional.of(of(Arrays.copyOf(codeAtPc, length), length)) : Optional.empty();
    }

    private static OutOfLineStep of(byte[] effect, long distance) {
        byte[] code = Arrays.copyOf(effect, effect.length + 1);
        code[effect.length] = Encodings.BREAKPOINT;
        return new OutOfLineStep(code, distance);
    }
}
