package dev.forensics.report.language.dwarf;

/** The kinds of entry that are read, with their numbers in the standard. */
public final class DwarfTag {
    public static final int ARRAY = 0x01;
    public static final int ENUMERATION = 0x04;
    public static final int PARAMETER = 0x05;
    public static final int BLOCK = 0x0b;
    public static final int MEMBER = 0x0d;
    public static final int POINTER = 0x0f;
    public static final int STRUCTURE = 0x13;
    public static final int FUNCTION_TYPE = 0x15;
    public static final int TYPEDEF = 0x16;
    public static final int VARIANT = 0x19;
    public static final int INLINED_CALL = 0x1d;
    public static final int SUBRANGE = 0x21;
    public static final int BASE = 0x24;
    public static final int ENUMERATOR = 0x28;
    public static final int FUNCTION = 0x2e;
    public static final int TYPE_PARAMETER = 0x2f;
    public static final int VARIANT_PART = 0x33;
    public static final int VARIABLE = 0x34;

    private DwarfTag() {}
}
