package dev.forensics.x86.code;

import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The {@link Comparison}s by which a probe recognises a state of the registers. */
public final class StateComparisons {
    private static final int LANES = VectorState.VECTOR_BYTES / Long.BYTES;
    private static final int X87_REGISTER_BYTES = 16;

    private StateComparisons() {}

    /** For a probe at a function's entry. */
    public static Comparison ofArgument(int index, long value) {
        return new Comparison.Register(CallingConvention.argumentRegister(index), value);
    }

    /** One for each general register. */
    public static List<Comparison> of(Registers wanted) {
        return IntStream.range(0, Registers.GENERAL_COUNT)
                .<Comparison>mapToObj(index -> new Comparison.Register(index, wanted.get(index)))
                .toList();
    }

    /** Adds those that {@code actual} fails, each with the value that it has instead. */
    public static void addFailed(Registers wanted, Registers actual, Map<Comparison, Long> failed) {
        for (int index = 0; index < Registers.GENERAL_COUNT; index++) {
            if (actual.get(index) != wanted.get(index)) {
                failed.put(new Comparison.Register(index, wanted.get(index)), actual.get(index));
            }
        }
    }

    /** The same for the vector, mask and x87 registers. */
    public static void addFailed(VectorState wanted, VectorState actual, Map<Comparison, Long> failed) {
        for (int at = VectorState.X87_AT; at < VectorState.BYTES; at += Long.BYTES) {
            long value = wanted.word(at);
            if (value == actual.word(at)) {
                continue;
            }
            if (at >= VectorState.VECTORS_AT) {
                int lane = (at - VectorState.VECTORS_AT) / Long.BYTES;
                failed.put(new Comparison.VectorLane(lane / LANES, lane % LANES, value), actual.word(at));
            } else if (at >= VectorState.MASKS_AT) {
                failed.put(
                        new Comparison.MaskRegister((at - VectorState.MASKS_AT) / Long.BYTES, value), actual.word(at));
            } else if (at % X87_REGISTER_BYTES == 0) {
                failed.put(
                        new Comparison.X87Mantissa((at - VectorState.X87_AT) / X87_REGISTER_BYTES, value),
                        actual.word(at));
            }
        }
    }
}
