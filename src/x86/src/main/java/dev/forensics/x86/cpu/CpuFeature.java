package dev.forensics.x86.cpu;

import java.util.Locale;

/**
 * Instruction sets that a program may choose by CPUID. {@code level} is the x86-64 level that includes one: 5 for
 * anything newer than x86-64-v4, and 9 for those that a recorded program is never shown.
 */
public enum CpuFeature {
    SSE3(1, 0, 2, 0, 2),
    PCLMULQDQ(1, 0, 2, 1, 3),
    SSSE3(1, 0, 2, 9, 2),
    FMA(1, 0, 2, 12, 3),
    CX16(1, 0, 2, 13, 2),
    SSE4_1(1, 0, 2, 19, 2),
    SSE4_2(1, 0, 2, 20, 2),
    MOVBE(1, 0, 2, 22, 3),
    POPCNT(1, 0, 2, 23, 2),
    AES(1, 0, 2, 25, 3),
    XSAVE(1, 0, 2, 26, 2),
    AVX(1, 0, 2, 28, 3),
    F16C(1, 0, 2, 29, 3),
    FSGSBASE(7, 0, 1, 0, 2),
    BMI1(7, 0, 1, 3, 3),
    HLE(7, 0, 1, 4, 9),
    AVX2(7, 0, 1, 5, 3),
    BMI2(7, 0, 1, 8, 3),
    RTM(7, 0, 1, 11, 9),
    MPX(7, 0, 1, 14, 9),
    AVX512F(7, 0, 1, 16, 4),
    AVX512DQ(7, 0, 1, 17, 4),
    ADX(7, 0, 1, 19, 5),
    AVX512IFMA(7, 0, 1, 21, 5),
    CLFLUSHOPT(7, 0, 1, 23, 5),
    CLWB(7, 0, 1, 24, 5),
    AVX512CD(7, 0, 1, 28, 4),
    SHA_NI(7, 0, 1, 29, 5),
    AVX512BW(7, 0, 1, 30, 4),
    AVX512VL(7, 0, 1, 31, 4),
    AVX512VBMI(7, 0, 2, 1, 5),
    PKU(7, 0, 2, 3, 9),
    OSPKE(7, 0, 2, 4, 9),
    WAITPKG(7, 0, 2, 5, 9),
    AVX512_VBMI2(7, 0, 2, 6, 5),
    SHSTK(7, 0, 2, 7, 9),
    GFNI(7, 0, 2, 8, 5),
    VAES(7, 0, 2, 9, 5),
    VPCLMULQDQ(7, 0, 2, 10, 5),
    AVX512_VNNI(7, 0, 2, 11, 5),
    AVX512_BITALG(7, 0, 2, 12, 5),
    AVX512_VPOPCNTDQ(7, 0, 2, 14, 5),
    MOVDIRI(7, 0, 2, 27, 5),
    MOVDIR64B(7, 0, 2, 28, 5),
    AVX512_VP2INTERSECT(7, 0, 3, 8, 5),
    SERIALIZE(7, 0, 3, 14, 5),
    AMX_BF16(7, 0, 3, 22, 9),
    AVX512_FP16(7, 0, 3, 23, 5),
    AMX_TILE(7, 0, 3, 24, 9),
    AMX_INT8(7, 0, 3, 25, 9),
    AVX_VNNI(7, 1, 0, 4, 5),
    AVX512_BF16(7, 1, 0, 5, 5),
    AVX_IFMA(7, 1, 0, 23, 5),
    AVX10(7, 1, 3, 19, 9),
    APX(7, 1, 3, 21, 9),
    XSAVEOPT(0xd, 1, 0, 0, 2),
    XSAVEC(0xd, 1, 0, 1, 3),
    LZCNT(0x80000001, 0, 2, 5, 3),
    SSE4A(0x80000001, 0, 2, 6, 5),
    XOP(0x80000001, 0, 2, 11, 5),
    FMA4(0x80000001, 0, 2, 16, 5),
    MONITORX(0x80000001, 0, 2, 29, 9),
    RDPRU(0x80000008, 0, 1, 4, 9);

    /** The level at which only what cannot be recorded is hidden. */
    public static final int NEWEST_LEVEL = 5;

    @SuppressWarnings("ImmutableEnumChecker") // A record of ints.
    private final Bit bit;

    private final int level;

    /** {@code register} is 0 to 3 for eax, ebx, ecx, edx. */
    public record Bit(int leaf, int subleaf, int register, int position) {}

    CpuFeature(int leaf, int subleaf, int register, int position, int level) {
        this.bit = new Bit(leaf, subleaf, register, position);
        this.level = level;
    }

    public Bit bit() {
        return bit;
    }

    public int level() {
        return level;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
