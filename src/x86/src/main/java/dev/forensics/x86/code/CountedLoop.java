package dev.forensics.x86.code;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A short loop around a probed instruction, with a {@link LoopCounter}. A comparison in every round would make it several
 * times slower. But while the counter is far from its wanted value, the next rounds cannot match, so the probe runs copies
 * of them without one.
 */
public final class CountedLoop {
    /** How far the loop may reach to either side of the instruction. */
    public static final int REACH_BYTES = 64;

    /** The probe tells only whether the counter is less than this short of its value. */
    static final int NEAR = 256;

    private static final int MOST_ROUNDS = 32;
    private static final int LONG_BRANCH_BYTES = 6;

    final LoopCounter counter;

    /** One round, from the probed instruction on. Branches leave the loop, but for the one at its end. */
    private final List<Displaced> body;

    private final long start;
    private final long end;

    private CountedLoop(List<Displaced> body, long start, long end, LoopCounter counter) {
        this.body = body;
        this.start = start;
        this.end = end;
        this.counter = counter;
    }

    /**
     * Empty unless the code at the wanted pc is in such a loop.
     *
     * @param code from {@link #REACH_BYTES} before that pc
     * @param words the wanted values of aligned words of memory, by their addresses
     */
    public static Optional<CountedLoop> around(Registers wanted, Map<Long, Long> words, byte[] code) {
        Disassembler disassembler = new Disassembler(ByteBuffer.wrap(code));
        long origin = wanted.pc() - REACH_BYTES;
        List<Displaced> body = new ArrayList<>();
        Displaced last;
        long at = wanted.pc();
        do {
            last = disassembler.displace(at - origin, at);
            body.add(last);
            at = last.nextAddress();
        } while (mayBeInLoop(last) && !(isBranch(last) && last.target() <= wanted.pc()));
        if (!isBranch(last) || last.target() < origin) {
            return Optional.empty();
        }
        long start = last.target();
        long end = at;
        for (at = start; at < wanted.pc() && mayBeInLoop(last); at = last.nextAddress()) {
            last = disassembler.displace(at - origin, at);
            body.add(last);
        }
        boolean isStraight = at == wanted.pc()
                && body.stream()
                        .allMatch(each -> mayBeInLoop(each)
                                && (!isBranch(each)
                                        || each.nextAddress() == end
                                        || each.target() < start
                                        || each.target() >= end));
        return body.stream()
                .filter(each -> isStraight)
                .flatMap(each -> LoopCounter.of(each, body, wanted, words).stream())
                .min(Comparator.comparingLong(counter -> Math.abs(counter.step())))
                .map(counter -> new CountedLoop(body, start, end, counter));
    }

    private static boolean isBranch(Displaced displaced) {
        return displaced.instruction().isJccShortOrNear();
    }

    private static boolean mayBeInLoop(Displaced displaced) {
        Instruction instruction = displaced.instruction();
        return !instruction.isInvalid() && (instruction.getFlowControl() == FlowControl.NEXT || isBranch(displaced));
    }

    /** How many rounds may run unchecked, if their copies are to lie between two addresses. */
    int roundsBetween(long from, long to) {
        boolean reaches = body.stream().allMatch(each -> each.canRunAt(from) && each.canRunAt(to))
                && body.stream()
                        .mapToLong(each -> isBranch(each) ? exitOf(each) : start)
                        .allMatch(exit -> Assembler.jumpReaches(from, exit) && Assembler.jumpReaches(to, exit));
        int bytes = body.stream()
                .mapToInt(each -> isBranch(each) ? LONG_BRANCH_BYTES : each.length())
                .sum();
        return reaches
                ? (int) Math.min(Math.min(MOST_ROUNDS, NEAR / Math.abs(counter.step())), (to - from) / bytes)
                : 0;
    }

    private long exitOf(Displaced branch) {
        return branch.nextAddress() == end ? end : branch.target();
    }

    /** It falls through at the end of the round. {@code origins} gets the address that each copy stands for. */
    void emitRound(Assembler out, Map<Long, Long> origins) {
        for (Displaced each : body) {
            origins.put(out.here(), each.nextAddress() - each.length());
            if (isBranch(each)) {
                // Conditions come in pairs of opposites.
                int condition = (each.instruction().getConditionCode() - 1) ^ (each.nextAddress() == end ? 1 : 0);
                out.emit(0x0F, 0x80 | condition).relative(exitOf(each));
            } else {
                each.emit(out);
            }
        }
    }
}
