package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Instruction;
import dev.forensics.linux.elf.FunctionRange;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** One function, decoded in a straight line from its start to its end or to the first junk. */
final class FunctionCode {
    private final Disassembler code;
    private final FunctionRange range;
    private final BitSet starts = new BitSet();
    private final BitSet targets = new BitSet();
    private final BitSet dataReferences = new BitSet();
    private final long decodedEnd;
    private boolean hasIndirectJump;
    private boolean hasCall;
    private @Nullable ControlFlow flow;

    FunctionCode(Disassembler code, FunctionRange range) {
        this.code = code;
        this.range = range;
        long at = range.start();
        while (at < range.end()) {
            Instruction instruction = code.decode(at);
            if (code.isJunk(instruction) || instruction.getNextIP() > range.end()) {
                break;
            }
            note(instruction);
            at = instruction.getNextIP();
        }
        decodedEnd = at;
    }

    long start() {
        return range.start();
    }

    long end() {
        return range.end();
    }

    /** Whether the whole range decodes as instructions. */
    boolean isClean() {
        return decodedEnd == range.end();
    }

    boolean hasIndirectJump() {
        return hasIndirectJump;
    }

    /** The start of the decoded instruction that holds an offset, or -1. */
    long instructionAround(long offset) {
        return offset < start() || offset >= decodedEnd ? -1 : start() + starts.previousSetBit(index(offset));
    }

    /** Whether a branch of this function lands in a part of it. */
    boolean branchesInto(long from, long to) {
        int target = targets.nextSetBit(index(from));
        return target >= 0 && target < index(to);
    }

    /**
     * Whether an instruction surely starts at an offset. Direct branches prove it. Switch tables and exception
     * handlers lead to code that they do not reach, which is trusted only in a function that shows no sign of data.
     */
    boolean confirms(long offset) {
        if (flow == null) {
            flow = new ControlFlow(code, start(), end(), anywhere -> true);
            flow.follow(start());
        }
        if (flow.reaches(offset)) {
            return true;
        }
        if (!isClean() || !(hasIndirectJump || hasCall) || instructionAround(offset) != offset) {
            return false;
        }
        for (long at = offset; at > start() && !flow.reaches(at); at--) {
            if (dataReferences.get(index(at))) {
                return false;
            }
        }
        return true;
    }

    private void note(Instruction instruction) {
        starts.set(index(instruction.getIP()));
        hasIndirectJump |= instruction.isJmpNearIndirect();
        hasCall |= Disassembler.isCall(instruction);
        if (Disassembler.hasTarget(instruction)) {
            mark(targets, instruction.getNearBranchTarget());
        } else if (instruction.isIPRelativeMemoryOperand()) {
            mark(dataReferences, instruction.ipRelativeMemoryAddress());
        }
    }

    private void mark(BitSet set, long offset) {
        if (offset >= start() && offset < end()) {
            set.set(index(offset));
        }
    }

    private int index(long offset) {
        return (int) (offset - range.start());
    }
}
