package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Instruction;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.LoadSegment;
import dev.forensics.x86.code.CodeSearch.Branch;
import java.util.BitSet;
import java.util.List;

/**
 * Finds code that no function range covers: hand-written assembly without unwind tables, which often lies between
 * tables of data. It follows control flow from the entry point, from symbols, and from branches of known functions.
 * Code that is entered only through a pointer cannot be told from data, and is left to the agent's inspection.
 */
final class UncoveredCode {
    /** How far from an offset of interest a way into its code is looked for. */
    private static final int BYTES_BEFORE = 4096;

    private static final int BYTES_AFTER = 512;

    private static final int INSTRUCTIONS_AHEAD = 32;
    private static final long CLEAN_BYTES_BEFORE = 64;

    private UncoveredCode() {}

    /** Looks ahead to a call or return. Data soon shows junk or a wild branch, which spares the search for a way in. */
    static boolean mayBeCode(FileCode file, long offset) {
        long at = offset;
        for (int i = 0; i < INSTRUCTIONS_AHEAD; i++) {
            Instruction instruction = file.disassembler.decode(at);
            boolean hasTarget = Disassembler.hasTarget(instruction);
            if (file.disassembler.isJunk(instruction)
                    || (hasTarget
                            && file.elf
                                    .codeSegmentAt(instruction.getNearBranchTarget())
                                    .isEmpty())) {
                return false;
            }
            if (hasTarget && instruction.isJmpShortOrNear()) {
                at = instruction.getNearBranchTarget();
            } else if (Disassembler.fallsThrough(instruction) && !Disassembler.isCall(instruction)) {
                at = instruction.getNextIP();
            } else {
                break;
            }
        }
        return true;
    }

    /**
     * Whether decoding in a straight line meets an outside instruction there, with no sign of data just before it. Such
     * decoding falls into step within a few instructions, wherever it begins.
     */
    static boolean readsAsInstruction(FileCode file, long opcode) {
        long at = Math.max(
                opcode - 2 * CLEAN_BYTES_BEFORE,
                file.elf.codeSegmentAt(opcode).map(LoadSegment::fileOffset).orElse(opcode));
        while (true) {
            Instruction instruction = file.disassembler.decode(at);
            boolean isJunk = file.disassembler.isJunk(instruction);
            if (!isJunk && instruction.getNextIP() > opcode) {
                return OutsideInstruction.of(instruction)
                        .filter(kind -> kind != OutsideInstruction.VSYSCALL)
                        .isPresent();
            }
            boolean isPadding = file.elf.bytes().get((int) at) == 0;
            if (at >= opcode || (isJunk && !isPadding && at > opcode - CLEAN_BYTES_BEFORE)) {
                return false;
            }
            at = isJunk ? at + 1 : instruction.getNextIP();
        }
    }

    static ControlFlow near(FileCode file, List<Long> offsets) {
        ElfImage elf = file.elf;
        int size = elf.bytes().limit();
        ControlFlow flow = new ControlFlow(file.disassembler, 0, size, offset -> isUncovered(elf, offset));
        elf.entryPoint().ifPresent(flow::follow);
        for (long symbol : elf.unsizedFunctions()) {
            flow.follow(symbol);
        }
        BitSet nearby = new BitSet();
        for (long offset : offsets) {
            if (!flow.reaches(offset)) {
                nearby.set((int) Math.max(0, offset - BYTES_BEFORE), (int) Math.min(size, offset + BYTES_AFTER));
            }
        }
        if (!nearby.isEmpty()) {
            for (Branch branch : CodeSearch.nearBranchesTo(elf, nearby)) {
                if (!flow.reaches(branch.target()) && isUncovered(elf, branch.target()) && isReal(file, branch)) {
                    flow.follow(branch.target());
                }
            }
        }
        return flow;
    }

    private static boolean isUncovered(ElfImage elf, long offset) {
        return elf.codeSegmentAt(offset).isPresent() && elf.functionAt(offset).isEmpty();
    }

    private static boolean isReal(FileCode file, Branch branch) {
        FunctionCode function = file.functionAt(branch.source());
        if (function == null) {
            return false;
        }
        long start = function.instructionAround(branch.source());
        Instruction instruction = file.disassembler.decode(start);
        return Disassembler.hasTarget(instruction)
                && instruction.getNearBranchTarget() == branch.target()
                && function.confirms(start);
    }
}
