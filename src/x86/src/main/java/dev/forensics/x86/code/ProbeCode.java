package dev.forensics.x86.code;

import static dev.forensics.linux.sys.Kernel.PAGE_BYTES;
import static dev.forensics.x86.code.Assembler.RAX;
import static dev.forensics.x86.code.Assembler.RCX;

import java.util.List;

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

    Probe generate(Displaced displaced, List<Comparison> comparisons, Patch patch) {
        while (out.here() < entry) {
            out.emit(0xCC);
        }
        store(RCX, SAVED_RCX);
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
        return new Probe(region, (int) (data - region), PAGE_BYTES, out.toBytes(), patch, trapPc, continuePc);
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
