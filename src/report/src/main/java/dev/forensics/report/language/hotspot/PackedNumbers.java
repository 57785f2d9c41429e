package dev.forensics.report.language.hotspot;

/** Reads HotSpot's UNSIGNED5 numbers: up to five bytes, of which a high one says that more follow. */
final class PackedNumbers {
    private static final int FIRST_HIGH_BYTE = 192;
    private static final int BITS_PER_BYTE = 6;
    private static final int MOST_BYTES = 5;

    private final Jvm jvm;
    private long address;

    PackedNumbers(Jvm jvm, long address) {
        this.jvm = jvm;
        this.address = address;
    }

    int rawByte() {
        return jvm.view.readUnsignedByte(address++);
    }

    int unsigned() {
        // Version 21 never writes a zero byte.
        int excess = jvm.is21() ? 1 : 0;
        int sum = 0;
        for (int index = 0; index < MOST_BYTES; index++) {
            int next = rawByte();
            sum += (next - excess) << (BITS_PER_BYTE * index);
            if (next < FIRST_HIGH_BYTE) {
                break;
            }
        }
        return sum;
    }

    int signed() {
        int folded = unsigned();
        return (folded >>> 1) ^ -(folded & 1);
    }
}
