package dev.forensics.x86.cpu;

/** Sets of XSAVE's state components, a bit each. */
public final class XsaveComponents {
    /** AMX's tiles, which the agent does not keep. */
    public static final long TILE_DATA = 1L << 18;

    /** Those and their configuration. */
    public static final long TILES = TILE_DATA | 1L << 17;

    /** x87, SSE, AVX, the three of AVX-512, the protection keys, and APX, which an attached process may be using. */
    private static final long KEPT = 0x802e7;

    private static final long AVX = 0x4;
    private static final long AVX512 = 0xe0;
    /** MPX, AMX and APX. */
    private static final long UNRECORDED = 0xe0018;

    private static final int LEGACY_BYTES = 576;

    private XsaveComponents() {}

    /** Those that the agent saves and restores. */
    public static long keptOn(HostCpu cpu) {
        return cpu.enabledComponents() & KEPT;
    }

    /** The size of an XSAVE image of the kept ones. */
    public static int keptBytesOn(HostCpu cpu) {
        int bytes = LEGACY_BYTES;
        for (long left = keptOn(cpu); left != 0; left &= left - 1) {
            int component = Long.numberOfTrailingZeros(left);
            bytes = Math.max(
                    bytes,
                    cpu.componentOffsets().get(component) + cpu.componentSizes().get(component));
        }
        return bytes;
    }

    /** Those that a program does not see at this baseline. */
    public static long hiddenAt(int level) {
        return UNRECORDED | (level < 4 ? AVX512 : 0) | (level < 3 ? AVX : 0);
    }
}
