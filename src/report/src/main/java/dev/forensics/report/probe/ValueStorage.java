package dev.forensics.report.probe;

import dev.forensics.x86.code.Term;
import java.util.ArrayList;
import java.util.List;

/** Where a native value is at a probe. */
sealed interface ValueStorage {
    record InMemory(Term address) implements ValueStorage {}

    /** In a register, or nowhere but in a formula. */
    record Computed(Term bits) implements ValueStorage {}

    record Split(List<Part> parts) implements ValueStorage {}

    record Part(ValueStorage storage, long bytes) {}

    record Missing(String why) implements ValueStorage {
        static final Missing OPTIMISED_OUT = new Missing("optimized out");
    }

    /** So many bytes from an offset on. */
    default ValueStorage slice(long offset, long bytes) {
        if (this instanceof InMemory memory) {
            return new InMemory(memory.address.plus(offset));
        } else if (this instanceof Computed computed) {
            if (offset >= Long.BYTES) {
                return computed.bits instanceof Term.Vector vector && !vector.isUpper()
                        ? new Computed(new Term.Vector(vector.register(), true)).slice(offset - Long.BYTES, bytes)
                        : Missing.OPTIMISED_OUT;
            }
            return offset == 0
                    ? this
                    : new Computed(computed.bits.apply(Term.Operator.SHIFT_RIGHT, offset * Byte.SIZE));
        } else if (this instanceof Split split) {
            List<Part> parts = new ArrayList<>();
            long start = 0;
            for (Part part : split.parts) {
                long from = Math.max(start, offset);
                long length = Math.min(start + part.bytes, offset + bytes) - from;
                if (length > 0) {
                    parts.add(new Part(part.storage.slice(from - start, length), length));
                }
                start += part.bytes;
            }
            return parts.size() == 1 && parts.get(0).bytes == bytes ? parts.get(0).storage : new Split(parts);
        }
        return this;
    }

    /** One, two, four or eight bytes as a {@link Computed} that is extended to 64 bits, or else as {@link Missing}. */
    default ValueStorage word(int bytes, boolean isSigned) {
        if (this instanceof InMemory memory) {
            Term loaded = memory.address.load(0, bytes);
            return new Computed(isSigned ? loaded.bits(0, bytes * Byte.SIZE, true) : loaded);
        } else if (this instanceof Computed computed) {
            return new Computed(computed.bits.bits(0, bytes * Byte.SIZE, isSigned));
        } else if (this instanceof Split split) {
            return !split.parts.isEmpty() && split.parts.get(0).bytes >= bytes
                    ? split.parts.get(0).storage.word(bytes, isSigned)
                    : Missing.OPTIMISED_OUT;
        }
        return this;
    }
}
