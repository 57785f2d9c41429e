package dev.forensics.x86.code;

import static dev.forensics.linux.sys.Kernel.PAGE_BYTES;
import static dev.forensics.x86.code.Encodings.JUMP_BYTES;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Plans how one instruction jumps to a {@link Probe}, without a change to any other instruction.
 *
 * <p>An instruction of five bytes or more has room for a jump. A shorter one is <i>punned</i>: the jump's distance runs
 * on into the following bytes, which stay as they are. They fix its upper part, the bytes inside the instruction choose
 * a place in the window that is left, and the probe is mapped there. Each prefix before the jump shifts the distance by
 * a byte, which gives another, smaller window.
 *
 * <pre>
 * 3-byte instruction, then a b c d:   E9 ?? ?? | a b        64 KiB to choose from
 *                                     2E E9 ?? | a b c      256 bytes
 *                                     2E 2E E9 | a b c d    one address
 * </pre>
 */
public final class ProbePlanner {
    private static final long LOWEST_ADDRESS = 0x10000 + PAGE_BYTES;
    private static final long HIGHEST_ADDRESS = 0x7FFF_FFFF_F000L;
    private static final int IGNORED_PREFIX = 0x2E;

    private record Placement(long entry, Patch patch) {}

    private ProbePlanner() {}

    /**
     * Empty if the instruction cannot be probed or no jump lands in free space. The region and the patch do not depend
     * on the comparisons.
     *
     * @param codeAtPc 32 bytes, or fewer at the end of a mapping
     * @param comparisons up to 64, checked in order. With none, every visit matches
     */
    public static Optional<Probe> plan(long pc, byte[] codeAtPc, List<Comparison> comparisons, FreeSpace free) {
        return plan(pc, codeAtPc, comparisons, null, free);
    }

    /** With a loop, it passes over visits that cannot be in the state for which that loop was made. */
    public static Optional<Probe> plan(
            long pc, byte[] codeAtPc, List<Comparison> comparisons, @Nullable CountedLoop loop, FreeSpace free) {
        if (comparisons.size() > ProbeCode.MAX_COMPARISONS) {
            throw new IllegalArgumentException("a probe holds at most " + ProbeCode.MAX_COMPARISONS + " comparisons");
        }
        Displaced displaced = first(codeAtPc, pc);
        if (!canProbe(displaced)) {
            return Optional.empty();
        }
        Optional<Placement> placement = displaced.length() >= JUMP_BYTES
                ? placeNear(pc, codeAtPc, displaced, free)
                : placeByPunning(pc, codeAtPc, displaced.length(), free);
        return placement.map(
                place -> new ProbeCode(place.entry()).generate(displaced, comparisons, place.patch(), loop));
    }

    /** False for repeated string instructions, system calls, interrupts, far calls, xbegin and invalid bytes. */
    public static boolean canProbe(byte[] codeAtPc) {
        return canProbe(first(codeAtPc, 0));
    }

    private static boolean canProbe(Displaced displaced) {
        Instruction instruction = displaced.instruction();
        return displaced.isMovable()
                && !repeats(instruction)
                && instruction.getFlowControl() != FlowControl.INTERRUPT
                && instruction.getMnemonic() != Mnemonic.SYSCALL
                && instruction.getMnemonic() != Mnemonic.SYSENTER;
    }

    /** The length of the first instruction, or 0 if the bytes are invalid. */
    public static int instructionLength(byte[] codeAtPc) {
        Instruction instruction = first(codeAtPc, 0).instruction();
        return instruction.isInvalid() ? 0 : instruction.getLength();
    }

    public static boolean isRepeatedString(byte[] codeAtPc) {
        return repeats(first(codeAtPc, 0).instruction());
    }

    private static boolean repeats(Instruction instruction) {
        return instruction.isStringInstruction() && (instruction.getRepPrefix() || instruction.getRepnePrefix());
    }

    private static Displaced first(byte[] code, long pc) {
        return new Disassembler(ByteBuffer.wrap(code)).displace(0, pc);
    }

    /** Only these instructions can be rip-relative, since that takes six bytes. The operand must stay in reach. */
    private static Optional<Placement> placeNear(long pc, byte[] code, Displaced displaced, FreeSpace free) {
        long bytes = ProbeCode.regionEnd(0);
        for (long wish : new long[] {pc, pc + (displaced.anchor() - pc) / 2}) {
            OptionalLong found = free.findNear(wish, bytes);
            long region = found.orElse(0);
            if (found.isPresent()
                    && Assembler.jumpReaches(pc, region)
                    && displaced.canRunAt(region)
                    && displaced.canRunAt(region + bytes)) {
                return Optional.of(new Placement(region, Assembler.jumpPatch(pc, code, region)));
            }
        }
        return Optional.empty();
    }

    private static Optional<Placement> placeByPunning(long pc, byte[] code, int length, FreeSpace free) {
        for (int prefixes = 0; prefixes < length && prefixes + JUMP_BYTES <= code.length; prefixes++) {
            int freeBytes = length - prefixes - 1;
            int fixedDistance = 0;
            for (int i = freeBytes; i < Integer.BYTES; i++) {
                fixedDistance |= (code[prefixes + 1 + i] & 0xFF) << (8 * i);
            }
            long window = pc + prefixes + JUMP_BYTES + fixedDistance;
            OptionalLong entry = freeEntry(window, window + (1L << (8 * freeBytes)), free);
            if (entry.isPresent()) {
                Assembler jump = new Assembler(pc);
                for (int i = 0; i < prefixes; i++) {
                    jump.emit(IGNORED_PREFIX);
                }
                byte[] bytes = jump.emit(0xE9).relative(entry.getAsLong()).toBytes();
                Patch patch = new Patch(pc, Arrays.copyOf(code, length), Arrays.copyOf(bytes, length));
                return Optional.of(new Placement(entry.getAsLong(), patch));
            }
        }
        return Optional.empty();
    }

    /** Tries the window's first address and then each page in it. */
    private static OptionalLong freeEntry(long start, long end, FreeSpace free) {
        for (long entry = Math.max(start, LOWEST_ADDRESS); entry < end; entry = (entry & -PAGE_BYTES) + PAGE_BYTES) {
            long regionEnd = ProbeCode.regionEnd(entry);
            if (regionEnd <= HIGHEST_ADDRESS && free.isFree(entry & -PAGE_BYTES, regionEnd)) {
                return OptionalLong.of(entry);
            }
        }
        return OptionalLong.empty();
    }
}
