package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.Register;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import java.util.Set;

/** Where the bytes that are being followed lie. */
public sealed interface ValueLocation {
    int size();

    /** {@code register} is iced's number of a whole general or vector register. */
    record InRegister(int register, int offset, int size) implements ValueLocation {
        public static final InRegister STACK_POINTER = general(Registers.RSP);

        /** Of a function or a system call. */
        public static final InRegister RESULT = general(Registers.RAX);

        private static final Set<Integer> PRESERVED =
                Set.of(Register.RBX, Register.RBP, Register.R12, Register.R13, Register.R14, Register.R15);

        /** At a function's entry. */
        public static InRegister argument(int index) {
            return general(CallingConvention.argumentRegister(index));
        }

        private static InRegister general(int index) {
            return new InRegister(Register.RAX + index, 0, Long.BYTES);
        }

        static InRegister of(int part) {
            boolean isHighByte = part >= Register.AH && part <= Register.BH;
            return new InRegister(Register.getFullRegister(part), isHighByte ? 1 : 0, Register.getSize(part));
        }

        public boolean isPartOf(InRegister whole) {
            return register == whole.register;
        }

        /** Whether a function leaves it as it found it. */
        public boolean isPreservedByCalls() {
            return PRESERVED.contains(register);
        }

        /** Of the whole register, which must be a general one. */
        public String name() {
            return Registers.name(register - Register.RAX);
        }

        /** Its first eight bytes at most. Zero unless it is part of a general or a vector register. */
        public long valueIn(Registers registers, VectorState vectors) {
            if (!Register.isZMM(register)) {
                return valueIn(registers);
            }
            int at = VectorState.VECTORS_AT + (register - Register.ZMM0) * VectorState.VECTOR_BYTES + offset;
            return cut(ProcessMemory.littleEndian(Long.BYTES)
                    .put(vectors.toBytes(), at, Math.min(Long.BYTES, VectorState.BYTES - at))
                    .getLong(0));
        }

        /** Zero unless it is part of a general register. */
        public long valueIn(Registers registers) {
            return Register.isGPR(register) ? cut(registers.get(register - Register.RAX) >>> (Byte.SIZE * offset)) : 0;
        }
    }

    record InMemory(long address, int size) implements ValueLocation {
        public boolean overlaps(InMemory other) {
            return address < other.address + other.size && other.address < address + size;
        }
    }

    /** Of a word that was read from here, the bytes that belong to this location. */
    default long cut(long word) {
        return size() >= Long.BYTES ? word : word & ((1L << (Byte.SIZE * size())) - 1);
    }

    /** The bytes from {@code skipped} on, and no more than {@code most}. */
    default ValueLocation part(int skipped, int most) {
        int length = Math.min(most, size() - skipped);
        return this instanceof InRegister in
                ? new InRegister(in.register, in.offset + skipped, length)
                : new InMemory(((InMemory) this).address + skipped, length);
    }
}
