package dev.forensics.x86.code;

import static dev.forensics.linux.sys.Kernel.PAGE_BYTES;
import static dev.forensics.x86.code.Assembler.RAX;
import static dev.forensics.x86.code.Assembler.RCX;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Generates a probe's code. It may touch neither the flags nor the stack, so each comparison leaves a difference in
 * rcx, computed with {@code lea}, for {@code jrcxz} to test. The usual visit fails the first one and runs straight on:
 *
 * <pre>
 * entry:    save rcx; first difference; jrcxz rest
 * mismatch: restore rcx
 * continue: the displaced instruction; jmp back
 * rest:     next difference; jrcxz +5; jmp mismatch; ...
 *           restore rcx; int3; jmp continue
 * </pre>
 *
 * <p>In a {@link CountedLoop}, the entry first goes to copies of several rounds if the counter is far from its value.
 */
final class ProbeCode {
    static final int MAX_COMPARISONS = 64;

    /** Enough for the most and longest comparisons, so that the region does not depend on them. */
    private static final int MAX_CODE_BYTES = MAX_COMPARISONS * 52 + 128;

    // Offsets into the data page.
    private static final int COUNTER = 0;
    private static final int SAVED_RCX = 8;
    private static final int SAVED_RAX = 16;
    private static final int CALL_TARGET = 24;
    private static final int VECTOR = 64;
    private static final int FXSAVE_AREA = 512;
    private static final int FXSAVE_ST0 = FXSAVE_AREA + 32;

    private static final int JRCXZ = 0xE3;

    private final long entry;
    private final long region;
    private final long data;
    private final Assembler out;

    ProbeCode(long entry) {
        this.entry = entry;
        region = entry & -PAGE_BYTES;
        data = regionEnd(entry) - PAGE_BYTES;
        out = new Assembler(region);
    }

    /** The end of the code and data pages of a probe that is entered at an address. */
    static long regionEnd(long entry) {
        return ((entry + MAX_CODE_BYTES + PAGE_BYTES - 1) & -PAGE_BYTES) + PAGE_BYTES;
    }

    Probe generate(Displaced displaced, List<Comparison> comparisons, Patch patch, @Nullable CountedLoop loop) {
        while (out.here() < entry) {
            out.emit(0xCC);
        }
        store(RCX, SAVED_RCX);
        long limit = entry + MAX_CODE_BYTES - Encodings.JUMP_BYTES;
        long roundsAt = entry + MAX_CODE_BYTES / 2;
        int rounds = loop == null ? 0 : loop.roundsBetween(roundsAt, limit);
        if (loop != null && rounds > 1) {
            jumpIfFar(loop.counter, roundsAt);
        }
        if (comparisons.isEmpty()) {
            out.moveImmediate(RCX, 0);
        } else {
            difference(comparisons.get(0));
        }
        int toRest = out.forwardJump(JRCXZ);
        long mismatch = out.here();
        load(RCX, SAVED_RCX);
        long continuePc = out.here();
        if (Disassembler.isCall(displaced.instruction())) {
            displaced.emitCall(out, data + CALL_TARGET);
        } else {
            displaced.emit(out);
            out.jump(displaced.nextAddress());
        }
        out.land(toRest);
        for (int i = 1; i < comparisons.size(); i++) {
            difference(comparisons.get(i));
            out.emit(JRCXZ, Encodings.JUMP_BYTES).jump(mismatch);
        }
        load(RCX, SAVED_RCX);
        long trapPc = out.emit(0xCC).here();
        out.jump(continuePc);
        Map<Long, Long> origins = new HashMap<>();
        if (loop != null && rounds > 1) {
            if (out.here() > roundsAt) {
                return new ProbeCode(entry).generate(displaced, comparisons, patch, null);
            }
            while (out.here() < roundsAt) {
                out.emit(0xCC);
            }
            for (int round = 0; round < rounds; round++) {
                loop.emitRound(out, origins);
            }
            out.jump(entry);
        }
        return new Probe(region, (int) (data - region), PAGE_BYTES, out.toBytes(), patch, trapPc, continuePc, origins);
    }

    /** Clearing the low byte leaves zero exactly for the distances below {@link CountedLoop#NEAR}. */
    private void jumpIfFar(LoopCounter counter, long target) {
        long wanted;
        if (counter.place() instanceof Comparison.Register register) {
            out.emit(
                    0x40 | (register.index() >> 3) << 2, 0x89, 0xC1 | (register.index() & 7) << 3); // mov ecx, register
            wanted = register.value();
        } else {
            Comparison.Word word = (Comparison.Word) counter.place();
            out.moveImmediate(RCX, word.address()).emit(0x8B, 0x09); // mov ecx, [rcx]
            wanted = word.value();
        }
        out.emit(0x8D, 0x89)
                .int32((int) ((counter.step() > 0 ? CountedLoop.NEAR - 1 : 0) - wanted)); // lea ecx, [rcx + n]
        out.emit(0xB1, 0); // mov cl, 0
        int near = out.forwardJump(JRCXZ);
        load(RCX, SAVED_RCX);
        out.jump(target);
        out.land(near);
    }

    /** Leaves zero in rcx exactly if the comparison matches. */
    private void difference(Comparison comparison) {
        if (comparison instanceof Comparison.Register register) {
            registerDifference(register.index(), register.value());
        } else if (comparison instanceof Comparison.Word word) {
            out.moveImmediate(RCX, word.address()).emit(0x48, 0x8B, 0x09); // mov rcx, [rcx]
            subtract(word.value());
        } else if (comparison instanceof Comparison.VectorLane lane) {
            storeVector(lane.register(), lane.lane());
            load(RCX, VECTOR + Long.BYTES * lane.lane());
            subtract(lane.value());
        } else if (comparison instanceof Comparison.MaskRegister mask) {
            out.emit(0xC4, 0xE1, 0xFB, 0x93, 0xC8 | mask.register()); // kmovq rcx, k
            subtract(mask.value());
        } else if (comparison instanceof Comparison.X87Mantissa mantissa) {
            // Unlike any x87 instruction, fxsave leaves the unit's state alone.
            out.emit(0x48, 0x0F, 0xAE).memory(0, data + FXSAVE_AREA);
            load(RCX, FXSAVE_ST0 + 16 * mantissa.stackIndex());
            subtract(mantissa.value());
        } else if (comparison instanceof Comparison.Tally) {
            load(RCX, COUNTER);
            subtract(-1);
            store(RCX, COUNTER);
            out.moveImmediate(RCX, 0);
        } else {
            load(RCX, COUNTER);
            subtract(1);
            store(RCX, COUNTER);
        }
    }

    private void registerDifference(int register, long value) {
        if (register == RCX) {
            load(RCX, SAVED_RCX);
            subtract(value);
        } else {
            out.moveImmediate(RCX, -value);
            addToRcx(register);
        }
    }

    private void subtract(long value) {
        if (Assembler.fitsInt(-value)) {
            out.emit(0x48, 0x8D, 0x89).int32((int) -value); // lea rcx, [rcx - value]
        } else {
            store(RAX, SAVED_RAX);
            out.moveImmediate(RAX, -value);
            addToRcx(RAX);
            load(RAX, SAVED_RAX);
        }
    }

    /** {@code lea rcx, [register + rcx]}. As a base, rbp and r13 cannot do without a displacement. */
    private void addToRcx(int register) {
        out.emit(0x48 | register >> 3, 0x8D);
        if ((register & 7) == 5) {
            out.emit(0x4C, 0x0D, 0);
        } else {
            out.emit(0x0C, 0x08 | (register & 7));
        }
    }

    /** Stores a register with the oldest instruction that reaches the lane. */
    private void storeVector(int register, int lane) {
        int bit3 = (register >> 3) & 1;
        if (register >= 16 || lane >= 4) {
            out.emit(0x62, 0xF1 ^ (bit3 << 7) ^ (register & 16), 0xFE, 0x48, 0x7F); // vmovdqu64 from zmm
        } else if (lane >= 2) {
            out.emit(0xC5, 0xFE ^ (bit3 << 7), 0x7F); // vmovdqu from ymm
        } else {
            out.emit(0xF3, 0x40 | bit3 << 2, 0x0F, 0x7F); // movdqu from xmm
        }
        out.memory(register, data + VECTOR);
    }

    private void load(int register, int offset) {
        out.emit(0x48, 0x8B).memory(register, data + offset);
    }

    private void store(int register, int offset) {
        out.emit(0x48, 0x89).memory(register, data + offset);
    }
}
