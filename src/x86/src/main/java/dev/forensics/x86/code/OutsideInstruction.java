package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * An instruction whose result does not follow from registers and memory. The XSAVE family belongs here because its
 * header shows which state the CPU happens to consider in use.
 *
 * <p>Each is replaced by a faulting {@code int} of the same length, which tells the agent all that it needs:
 *
 * <pre>
 * original:    | 66 or F3 | REX | 0F | opcode | ModRM ...      (both prefixes are optional)
 * replacement: | CD | C0 + code + 10 if REX + 20 if 66 | ... REX | ModRM ...
 * </pre>
 *
 * ModRM and what follows it stay where they are, and a REX prefix moves to the byte before ModRM.
 */
public enum OutsideInstruction {
    RDTSC(0),
    RDTSCP(1),
    CPUID(2),
    XGETBV(3),
    RDRAND(4),
    RDSEED(5),
    RDPID(6),
    XSAVE(7),
    XSAVEOPT(8),
    XSAVEC(9),
    RDPMC(10),
    RDPRU(11),
    /** It would show the agent's base. Its F3 counts like 66, since a byte CC would be taken for a tracer's breakpoint. */
    RDGSBASE(12),
    SGDT(13),
    SIDT(14),
    /** With a register operand. Linux keeps the number of the core in a segment's limit. */
    LSL(15),
    /** A {@code mov} of an address in the vsyscall page. Its REX prefix and opcode become {@code CD, BE + REX.B}. */
    VSYSCALL(17);

    private static final int FIRST_VECTOR = 0xC0;
    private static final int VSYSCALL_VECTOR = 0xBE;
    private static final List<Long> VSYSCALL_ENTRIES =
            List.of(0xffffffffff600000L, 0xffffffffff600400L, 0xffffffffff600800L);
    private static final int HAS_REX = 0x10;
    private static final int HAS_SIZE_PREFIX = 0x20;

    private final int code;

    OutsideInstruction(int code) {
        this.code = code;
    }

    public int code() {
        return code;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    static Optional<OutsideInstruction> of(Instruction instruction) {
        return Optional.ofNullable(
                switch (instruction.getMnemonic()) {
                    case Mnemonic.RDTSC -> RDTSC;
                    case Mnemonic.RDTSCP -> RDTSCP;
                    case Mnemonic.CPUID -> CPUID;
                    case Mnemonic.XGETBV -> XGETBV;
                    case Mnemonic.RDRAND -> RDRAND;
                    case Mnemonic.RDSEED -> RDSEED;
                    case Mnemonic.RDPID -> RDPID;
                    case Mnemonic.XSAVE, Mnemonic.XSAVE64 -> XSAVE;
                    case Mnemonic.XSAVEOPT, Mnemonic.XSAVEOPT64 -> XSAVEOPT;
                    case Mnemonic.XSAVEC, Mnemonic.XSAVEC64 -> XSAVEC;
                    case Mnemonic.RDPMC -> RDPMC;
                    case Mnemonic.RDPRU -> RDPRU;
                    case Mnemonic.LSL -> instruction.getOp1Kind() == OpKind.REGISTER ? LSL : null;
                    case Mnemonic.SGDT -> SGDT;
                    case Mnemonic.SIDT -> SIDT;
                    case Mnemonic.RDGSBASE -> RDGSBASE;
                    case Mnemonic.MOV -> loadsVsyscallEntry(instruction) ? VSYSCALL : null;
                    default -> null;
                });
    }

    private static boolean loadsVsyscallEntry(Instruction instruction) {
        return instruction.getCode() == Code.MOV_RM64_IMM32
                && instruction.getOp0Kind() == OpKind.REGISTER
                && VSYSCALL_ENTRIES.contains(instruction.getImmediate(1));
    }

    /** Whether such an instruction begins with these bytes, which the recorder has not replaced. */
    public static boolean startsWith(byte[] code, int kind) {
        return of(new Disassembler(ByteBuffer.wrap(code)).decode(0))
                .filter(found -> found.code == kind)
                .isPresent();
    }

    public static boolean isVsyscallTrap(Patch patch) {
        return (patch.replacement()[1] & 0xFE) == VSYSCALL_VECTOR;
    }

    /** The patch for an instruction of this kind, unless it has a prefix that the replacement cannot describe. */
    Optional<Patch> patch(long position, byte[] original) {
        byte[] replacement = original.clone();
        replacement[0] = (byte) 0xCD;
        if (this == VSYSCALL) {
            replacement[1] = (byte) (VSYSCALL_VECTOR + (original[0] & 1));
            return Optional.of(new Patch(position, original, replacement)).filter(any -> original[1] == (byte) 0xC7);
        }
        boolean sizePrefix = (this == RDRAND || this == RDSEED || this == LSL) && original[0] == 0x66;
        int escape = sizePrefix || ((this == RDPID || this == RDGSBASE) && original[0] == (byte) 0xF3) ? 1 : 0;
        boolean hasOperands = code >= RDRAND.code && this != RDPMC && this != RDPRU;
        boolean rex = hasOperands && (original[escape] & 0xF0) == 0x40;
        if (rex) {
            escape++;
        }
        if (original[escape] != 0x0F) {
            return Optional.empty();
        }
        replacement[1] = (byte)
                (FIRST_VECTOR + code + (rex ? HAS_REX : 0) + (sizePrefix || this == RDGSBASE ? HAS_SIZE_PREFIX : 0));
        if (rex) {
            replacement[escape + 1] = original[escape - 1];
        }
        return Optional.of(new Patch(position, original, replacement));
    }
}
