package dev.forensics.report.language.dwarf;

/** The attributes that are read, with their numbers in the standard and in Go's linker. */
public final class DwarfAttribute {
    public static final int BYTE_SIZE = 0x0b;
    public static final int LANGUAGE = 0x13;
    public static final int DISCRIMINANT = 0x15;
    public static final int DISCRIMINANT_VALUE = 0x16;
    public static final int CONSTANT = 0x1c;
    public static final int COUNT = 0x37;
    public static final int MEMBER_OFFSET = 0x38;
    public static final int DECLARED_LINE = 0x3b;
    public static final int ENCODING = 0x3e;
    public static final int TYPE = 0x49;
    public static final int IS_RESULT = 0x4b;
    public static final int LINKAGE_NAME = 0x6e;
    public static final int GO_KIND = 0x2900;
    public static final int GO_KEY = 0x2901;
    public static final int GO_ELEMENT = 0x2902;

    static final int LOCATION = 0x02;
    static final int NAME = 0x03;
    static final int LINES = 0x10;
    static final int LOW_PC = 0x11;
    static final int HIGH_PC = 0x12;
    static final int DIRECTORY = 0x1b;
    static final int ORIGIN = 0x31;
    static final int FRAME_BASE = 0x40;
    static final int SPECIFICATION = 0x47;
    static final int RANGES = 0x55;
    static final int CALL_FILE = 0x58;
    static final int CALL_LINE = 0x59;
    static final int STRINGS_BASE = 0x72;
    static final int ADDRESSES_BASE = 0x73;
    static final int RANGES_BASE = 0x74;
    static final int LOCATIONS_BASE = 0x8c;

    private DwarfAttribute() {}
}
