package dev.forensics.report.language.dwarf;

/**
 * An attribute's value as it is stored.
 *
 * @param number the value, an offset or an index, as the kind says
 * @param length of a block
 */
record FormValue(Kind kind, long number, long length) {
    enum Kind {
        CONSTANT,
        ADDRESS,
        ADDRESS_INDEX,
        BLOCK,
        INLINE_STRING,
        STRING,
        LINE_STRING,
        STRING_INDEX,
        UNIT_REFERENCE,
        FILE_REFERENCE,
        LIST_INDEX,
        /** In a type unit or a supplementary file. */
        ELSEWHERE
    }

    static final int IMPLICIT_CONSTANT = 0x21;
    private static final int INDIRECT = 0x16;

    static FormValue read(DwarfCursor in, int statedForm, long implicit) {
        int form = statedForm == INDIRECT ? (int) in.uleb() : statedForm;
        return switch (form) {
            case 0x01 -> of(Kind.ADDRESS, in.unsigned(8));
            case 0x03 -> block(in, in.unsigned(2));
            case 0x04 -> block(in, in.unsigned(4));
            case 0x09, 0x18 -> block(in, in.uleb());
            case 0x0a -> block(in, in.u8());
            case 0x1e -> block(in, 16);
            case 0x0b, 0x0c -> of(Kind.CONSTANT, in.u8());
            case 0x05 -> of(Kind.CONSTANT, in.unsigned(2));
            case 0x06, 0x17 -> of(Kind.CONSTANT, in.unsigned(4));
            case 0x07 -> of(Kind.CONSTANT, in.unsigned(8));
            case 0x0d -> of(Kind.CONSTANT, in.sleb());
            case 0x0f -> of(Kind.CONSTANT, in.uleb());
            case 0x19 -> of(Kind.CONSTANT, 1);
            case IMPLICIT_CONSTANT -> of(Kind.CONSTANT, implicit);
            case 0x08 -> of(Kind.INLINE_STRING, in.skipString());
            case 0x0e -> of(Kind.STRING, in.unsigned(4));
            case 0x1f -> of(Kind.LINE_STRING, in.unsigned(4));
            case 0x1a -> of(Kind.STRING_INDEX, in.uleb());
            case 0x25, 0x26, 0x27, 0x28 -> of(Kind.STRING_INDEX, in.unsigned(form - 0x24));
            case 0x1b -> of(Kind.ADDRESS_INDEX, in.uleb());
            case 0x29, 0x2a, 0x2b, 0x2c -> of(Kind.ADDRESS_INDEX, in.unsigned(form - 0x28));
            case 0x10 -> of(Kind.FILE_REFERENCE, in.unsigned(4));
            case 0x11, 0x12, 0x13, 0x14 -> of(Kind.UNIT_REFERENCE, in.unsigned(1 << (form - 0x11)));
            case 0x15 -> of(Kind.UNIT_REFERENCE, in.uleb());
            case 0x22, 0x23 -> of(Kind.LIST_INDEX, in.uleb());
            case 0x1c, 0x1d, 0x1f20, 0x1f21 -> of(Kind.ELSEWHERE, in.unsigned(4));
            case 0x20, 0x24 -> of(Kind.ELSEWHERE, in.unsigned(8));
            default -> throw new DamagedDwarfException("an unknown form");
        };
    }

    private static FormValue of(Kind kind, long number) {
        return new FormValue(kind, number, 0);
    }

    private static FormValue block(DwarfCursor in, long length) {
        return new FormValue(Kind.BLOCK, in.skip(length), length);
    }
}
