package dev.forensics.x86.code;

import java.util.Objects;

/** One condition that a {@link Probe} checks. */
public sealed interface Comparison {
    /** A general register, in the order of the encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 and so on. */
    record Register(int index, long value) implements Comparison {
        public Register {
            Objects.checkIndex(index, 16);
        }
    }

    /** Eight bytes of memory. The address must be readable. */
    record Word(long address, long value) implements Comparison {}

    /** 64 bits of a vector register. Lanes from 2 need AVX; lanes from 4 and registers from 16 need AVX-512. */
    record VectorLane(int register, int lane, long value) implements Comparison {
        public VectorLane {
            Objects.checkIndex(register, 32);
            Objects.checkIndex(lane, 8);
        }
    }

    /** One of k0 to k7. Needs AVX-512BW. */
    record MaskRegister(int register, long value) implements Comparison {
        public MaskRegister {
            Objects.checkIndex(register, 8);
        }
    }

    /** The low 64 bits of st(stackIndex). It costs an fxsave, so it belongs at the end. */
    record X87Mantissa(int stackIndex, long value) implements Comparison {
        public X87Mantissa {
            Objects.checkIndex(stackIndex, 8);
        }
    }

    /**
     * Decrements the counter at the start of the data page, which the caller sets to {@code remaining}, and matches
     * when it reaches zero. Only visits that pass the comparisons before it are counted.
     */
    record HitCount(long remaining) implements Comparison {}

    /** Increments the counter at the start of the data page, and always matches. */
    record Tally() implements Comparison {}
}
