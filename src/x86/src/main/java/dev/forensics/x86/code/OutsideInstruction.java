package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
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
    XSAVEC(9);

    private static final int FIRST_VECTOR = 0xC0;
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
                    default -> null;
                });
    }

    /** The patch for an instruction of this kind, unless it has a prefix that the replacement cannot describe. */
    Optional<Patch> patch(long position, byte[] original) {
        boolean sizePrefix = (this == RDRAND || this == RDSEED) && original[0] == 0x66;
        int escape = sizePrefix || (this == RDPID && original[0] == (byte) 0xF3) ? 1 : 0;
        boolean rex = code >= RDRAND.code && (original[escape] & 0xF0) == 0x40;
        if (rex) {
            escape++;
        }
        if (original[escape] != 0x0F) {
            return Optional.empty();
        }
        byte[] replacement = original.clone();
        replacement[0] = (byte) 0xCD;
        replacement[1] = (byte) (FIRST_VECTOR + code + (rex ? HAS_REX : 0) + (sizePrefix ? HAS_SIZE_PREFIX : 0));
        if (rex) {
            replacement[escape + 1] = original[escape - 1];
        }
        return Optional.of(new Patch(position, original, replacement));
    }
}
