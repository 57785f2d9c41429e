package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.Register;

/** Where the bytes that are being followed lie. */
public sealed interface ValueLocation {
    int size();

    /** {@code register} is iced's number of a whole general or vector register. */
    record InRegister(int register, int offset, int size) implements ValueLocation {
        /** Of one of {@link Registers}. */
        public static InRegister general(int index) {
            return new InRegister(Register.RAX + index, 0, Long.BYTES);
        }

        public static InRegister of(int part) {
            boolean isHighByte = part >= Register.AH && part <= Register.BH;
            return new InRegister(Register.getFullRegister(part), isHighByte ? 1 : 0, Register.getSize(part));
        }
    }

    record InMemory(long address, int size) implements ValueLocation {
        public boolean overlaps(InMemory other) {
            return address < other.address + other.size && other.address < address + size;
        }
    }

    /** The bytes from {@code skipped} on, and no more than {@code most}. */
    default ValueLocation part(int skipped, int most) {
        int length = Math.min(most, size() - skipped);
        return this instanceof InRegister in
                ? new InRegister(in.register, in.offset + skipped, length)
                : new InMemory(((InMemory) this).address + skipped, length);
    }
}
