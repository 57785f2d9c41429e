package dev.forensics.x86.formats;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.cpu.CpuFeature;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import dev.forensics.x86.ptrace.UserRegisters;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/** The notes in which an ELF core keeps a thread's registers. */
public final class CoreRegisters {
    /** EM_X86_64. */
    public static final short MACHINE = 62;

    private static final int NT_PRSTATUS = 1;
    private static final int NT_FPREGSET = 2;
    private static final int NT_X86_XSTATE = 0x202;

    /** Intel's layout, which is the only one that gdb before version 14 reads. */
    private static final List<Integer> AVX512_OFFSETS = List.of(0, 0, 576, 0, 0, 1088, 1152, 1664);

    private static final List<Integer> AVX_OFFSETS = List.of(0, 0, 576, 0, 0, 0, 0, 0);

    private final boolean hasAvx512;

    /** Takes one note. */
    public interface Notes {
        void add(String owner, int type, byte[] content);
    }

    /** For a CPU that has these features. */
    public CoreRegisters(Predicate<CpuFeature> features) {
        hasAvx512 = features.test(CpuFeature.AVX512F);
    }

    /** {@code signal} is shown as the reason of the dump, unless it is zero. */
    public void write(int tid, int signal, Registers registers, VectorState vectors, Notes notes) {
        ByteBuffer status = ProcessMemory.littleEndian(336)
                .putInt(0, signal)
                .putShort(12, (short) signal)
                .putInt(32, tid)
                .putInt(328, 1);
        UserRegisters.encode(
                registers, 0, status.slice(112, UserRegisters.BYTES).order(ByteOrder.LITTLE_ENDIAN));
        notes.add("CORE", NT_PRSTATUS, status.array());
        byte[] xsave = new byte[hasAvx512 ? 2688 : 832];
        vectors.toXsave(xsave, hasAvx512 ? AVX512_OFFSETS : AVX_OFFSETS);
        notes.add("CORE", NT_FPREGSET, Arrays.copyOf(xsave, 512));
        // The kernel leaves XCR0 in these spare bytes, and debuggers choose the register set by it.
        xsave[464] = (byte) (hasAvx512 ? 0xe7 : 0x07);
        notes.add("LINUX", NT_X86_XSTATE, xsave);
    }
}
