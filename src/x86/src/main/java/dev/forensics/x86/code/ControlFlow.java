package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Instruction;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.function.LongPredicate;

/** The instructions in a range of a file that execution reaches from given starts, by direct branches alone. */
final class ControlFlow {
    private final Disassembler code;
    private final long start;
    private final long end;
    private final LongPredicate admits;
    private final BitSet visited = new BitSet();
    private final BitSet reached = new BitSet();
    private final BitSet afterCalls = new BitSet();

    /** Branches and returns from calls are followed only to the offsets that {@code admits} accepts. */
    ControlFlow(Disassembler code, long start, long end, LongPredicate admits) {
        this.admits = admits;
        this.code = code;
        this.start = start;
        this.end = end;
    }

    void follow(long entry) {
        Deque<Long> pending = new ArrayDeque<>();
        pending.push(entry);
        while (!pending.isEmpty()) {
            long next = pending.pop();
            if (!reaches(next) && admits.test(next)) {
                followRun(next, pending);
            }
        }
    }

    boolean reaches(long offset) {
        return offset >= start && offset < end && reached.get((int) (offset - start));
    }

    /** Whether the byte belongs to an instruction that is reached. */
    boolean covers(long offset) {
        int last = offset >= start && offset < end ? reached.previousSetBit((int) (offset - start)) : -1;
        return last >= 0 && code.decode(start + last).getNextIP() > offset;
    }

    /**
     * Follows instructions up to a call or to the end of the line. A run from a call to junk counts for nothing,
     * because what follows a call that never returns may be data.
     */
    private void followRun(long first, Deque<Long> pending) {
        Deque<Instruction> run = new ArrayDeque<>();
        long at = first;
        while (at >= start && at < end && !reaches(at)) {
            if (visited.get((int) (at - start))) {
                return;
            }
            visited.set((int) (at - start));
            Instruction instruction = code.decode(at);
            if (code.isJunk(instruction)) {
                if (afterCalls.get((int) (first - start))) {
                    return;
                }
                break;
            }
            run.add(instruction);
            at = instruction.getNextIP();
            if (Disassembler.isCall(instruction)) {
                afterCalls.set((int) (at - start));
                pending.addLast(at);
                break;
            }
            if (!Disassembler.fallsThrough(instruction)) {
                break;
            }
        }
        keep(run, pending);
    }

    private void keep(Deque<Instruction> run, Deque<Long> pending) {
        for (Instruction instruction : run) {
            reached.set((int) (instruction.getIP() - start));
            if (Disassembler.hasTarget(instruction)) {
                pending.push(instruction.getNearBranchTarget());
            }
        }
    }
}
