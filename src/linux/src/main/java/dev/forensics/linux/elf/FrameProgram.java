package dev.forensics.linux.elf;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Runs the DWARF call frame instructions of one function. */
final class FrameProgram {
    private static final int RETURN_ADDRESS = 16;
    private static final int UNKNOWN = -1;
    private static final int LONGEST = 1 << 14;

    private final Bytes bytes;
    private final Deque<FrameRule> remembered = new ArrayDeque<>();
    private final Map<Integer, Long> saved = new HashMap<>();
    private long at;
    private long location;
    private long dataFactor;
    private long baseRegister = UNKNOWN;
    private long baseOffset;
    private boolean isOutermost;

    private FrameProgram(Bytes bytes) {
        this.bytes = bytes;
    }

    /** The rule at that distance from the start of an FDE's function, whose two addresses have that width. */
    static Optional<FrameRule> ruleAt(Bytes bytes, long fde, int addressBytes, long distance) {
        FrameProgram program = new FrameProgram(bytes);
        long cie = fde + 4 - bytes.u32(fde + 4);
        String augmentation = bytes.string(cie + 9, 8);
        program.at = cie + 10 + augmentation.length();
        boolean countsBytes = program.number(false) == 1;
        program.dataFactor = program.number(true);
        program.number(false); // the column of the return address
        boolean isRead = countsBytes && program.run(cie, augmentation, distance);
        program.at = fde + 8 + 2L * addressBytes;
        return isRead && program.run(fde, augmentation, distance)
                ? Optional.of(program.rule()).filter(rule -> rule.baseRegister() != UNKNOWN)
                : Optional.empty();
    }

    private FrameRule rule() {
        return new FrameRule(
                isGeneral(baseRegister) ? (int) baseRegister : UNKNOWN, baseOffset, Map.copyOf(saved), isOutermost);
    }

    private static boolean isGeneral(long register) {
        return register >= 0 && register < FrameRule.REGISTERS;
    }

    private boolean run(long entry, String augmentation, long distance) {
        if (augmentation.startsWith("z")) {
            skipBlock();
        }
        long end = entry + 4 + Math.min(bytes.u32(entry), LONGEST);
        while (at < end && location <= distance) {
            if (!step(bytes.u8(at++))) {
                return false;
            }
        }
        return true;
    }

    /** False for an instruction that is not known. */
    private boolean step(int code) {
        switch (code < 0x40 ? code : code & 0xc0) {
            case 0x00 -> {} // nop
            case 0x40 -> location += code & 0x3f; // advance_loc
            case 0x02 -> location += bytes.u8(advance(1));
            case 0x03 -> location += bytes.u16(advance(2));
            case 0x04 -> location += bytes.u32(advance(4));
            case 0x80 -> save(code & 0x3f, number(false) * dataFactor); // offset
            case 0x05 -> save(number(false), number(false) * dataFactor);
            case 0x11 -> save(number(false), number(true) * dataFactor);
            case 0xc0 -> save(code & 0x3f, 0); // restore
            case 0x06, 0x08 -> save(number(false), 0); // restore_extended, same_value
            case 0x07 -> isOutermost |= number(false) == RETURN_ADDRESS; // undefined
            case 0x09, 0x14, 0x15 -> { // register, val_offset, val_offset_sf
                number(false);
                number(false);
            }
            case 0x0a -> remembered.push(rule());
            case 0x0b -> Optional.ofNullable(remembered.poll()).ifPresent(this::restore);
            case 0x0c, 0x12 -> { // def_cfa, def_cfa_sf
                baseRegister = number(false);
                baseOffset = code == 0x0c ? number(false) : number(true) * dataFactor;
            }
            case 0x0d -> baseRegister = number(false);
            case 0x0e -> baseOffset = number(false);
            case 0x13 -> baseOffset = number(true) * dataFactor;
            case 0x0f -> { // def_cfa_expression
                baseRegister = UNKNOWN;
                skipBlock();
            }
            case 0x10, 0x16 -> { // expression, val_expression
                number(false);
                skipBlock();
            }
            case 0x2e -> number(false); // GNU_args_size
            default -> {
                return false;
            }
        }
        return true;
    }

    /** An offset of zero means that it is back in its register. */
    private void save(long register, long offset) {
        if (isGeneral(register)) {
            saved.compute((int) register, (number, old) -> offset == 0 ? null : offset);
        }
    }

    private void restore(FrameRule rule) {
        baseRegister = rule.baseRegister();
        baseOffset = rule.baseOffset();
        saved.clear();
        saved.putAll(rule.saved());
        isOutermost = rule.isOutermost();
    }

    private long advance(long count) {
        at += count;
        return at - count;
    }

    private void skipBlock() {
        long length = number(false);
        at += length & Integer.MAX_VALUE;
    }

    /** LEB128. */
    private long number(boolean isSigned) {
        long value = 0;
        int shift = 0;
        int part;
        do {
            part = bytes.u8(at++);
            value |= (long) (part & 0x7f) << shift;
            shift += 7;
        } while (part >= 0x80 && shift < Long.SIZE);
        return isSigned && shift < Long.SIZE && (part & 0x40) != 0 ? value | -1L << shift : value;
    }
}
