package dev.forensics.x86.cpu;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * A thread's x87, vector, mask and protection-key registers, in a form that does not depend on the CPU.
 *
 * <pre>
 *    0  x87 control word (2), status word (2), abridged tags (1), whether PKRU is known (1), zeros (2)
 *    8  MXCSR (4), PKRU (4)
 *   16  st0 to st7, 16 bytes each, of which 10 are used
 *  144  k0 to k7
 *  208  zmm0 to zmm31
 * </pre>
 */
public final class VectorState {
    public static final int MXCSR_AT = 8;
    public static final int X87_AT = 16;
    public static final int MASKS_AT = 144;
    public static final int VECTORS_AT = 208;
    public static final int VECTOR_BYTES = 64;
    public static final int BYTES = VECTORS_AT + 32 * VECTOR_BYTES;

    /** A bit for each XSAVE component that this holds. */
    public static final long COMPONENTS = 0x2e7;

    private static final int HAS_KEYS_AT = 5;
    private static final int KEYS_AT = 12;
    private static final int KEYS_COMPONENT = 9;
    /** In the second byte of the XSAVE header. */
    private static final int KEYS_BIT = 1 << (KEYS_COMPONENT - Byte.SIZE);

    private static final int XSAVE_MXCSR_AT = 24;
    private static final int XSAVE_HEADER_AT = 512;
    private static final int XSAVE_LEGACY_BYTES = 576;
    private static final short DEFAULT_X87_CONTROL = 0x37f;
    private static final int DEFAULT_MXCSR = 0x1f80;
    private static final int SSE_BIT = 2;

    /** {@code count} runs of {@code bytes}, which lie {@code xsaveStride} apart in a component and {@code stride} here. */
    private record Part(int component, int xsaveAt, int xsaveStride, int at, int stride, int bytes, int count) {}

    private static final List<Part> PARTS = List.of(
            new Part(0, 0, 0, 0, 0, 5, 1),
            new Part(0, 32, 16, X87_AT, 16, 10, 8),
            new Part(1, 160, 16, VECTORS_AT, VECTOR_BYTES, 16, 16),
            new Part(2, 0, 16, VECTORS_AT + 16, VECTOR_BYTES, 16, 16),
            new Part(5, 0, 0, MASKS_AT, 0, 64, 1),
            new Part(6, 0, 32, VECTORS_AT + 32, VECTOR_BYTES, 32, 16),
            new Part(7, 0, 0, VECTORS_AT + 16 * VECTOR_BYTES, 0, 16 * VECTOR_BYTES, 1));

    private final ByteBuffer bytes;

    private VectorState(byte[] bytes) {
        this.bytes = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    public static VectorState of(byte[] canonical) {
        return new VectorState(Arrays.copyOf(canonical, BYTES));
    }

    /** {@code offsets} says where each component lies in the standard XSAVE layout of the CPU that wrote it. */
    public static VectorState fromXsave(byte[] xsave, List<Integer> offsets) {
        VectorState state = new VectorState(new byte[BYTES]);
        byte[] canonical = state.bytes.putShort(0, DEFAULT_X87_CONTROL).array();
        System.arraycopy(xsave, XSAVE_MXCSR_AT, canonical, MXCSR_AT, Integer.BYTES);
        for (Part part : PARTS) {
            for (int i = 0; ((xsave[XSAVE_HEADER_AT] >> part.component) & 1) != 0 && i < part.count; i++) {
                int from = offsets.get(part.component) + part.xsaveAt + i * part.xsaveStride;
                System.arraycopy(xsave, from, canonical, part.at + i * part.stride, part.bytes);
            }
        }
        int keysAt = placeOfKeys(xsave, offsets);
        if (keysAt > 0) {
            canonical[HAS_KEYS_AT] = 1;
            if ((xsave[XSAVE_HEADER_AT + 1] & KEYS_BIT) != 0) {
                System.arraycopy(xsave, keysAt, canonical, KEYS_AT, Integer.BYTES);
            }
        }
        return state;
    }

    /**
     * For an image that was expanded from the compacted form, as ptrace's is. That form leaves MXCSR out while the SSE
     * registers are unused, and the kernel passes on what lay in its place if the AVX registers are in use.
     */
    public static VectorState fromExpandedXsave(byte[] xsave, List<Integer> offsets) {
        VectorState state = fromXsave(xsave, offsets);
        if ((xsave[XSAVE_HEADER_AT] & SSE_BIT) == 0) {
            state.bytes.putInt(MXCSR_AT, DEFAULT_MXCSR);
        }
        return state;
    }

    /** Zero on a CPU without protection keys. */
    private static int placeOfKeys(byte[] xsave, List<Integer> offsets) {
        int at = offsets.size() > KEYS_COMPONENT ? offsets.get(KEYS_COMPONENT) : 0;
        return at >= XSAVE_LEGACY_BYTES && at <= xsave.length - Integer.BYTES ? at : 0;
    }

    private boolean hasKeys() {
        return bytes.get(HAS_KEYS_AT) != 0;
    }

    private byte[] withoutKeys() {
        return ByteBuffer.wrap(toBytes())
                .put(HAS_KEYS_AT, (byte) 0)
                .putInt(KEYS_AT, 0)
                .array();
    }

    /** Overwrites an XSAVE image of this machine's, leaving alone what this class does not hold. */
    public void toXsave(byte[] xsave, List<Integer> offsets) {
        byte[] canonical = bytes.array();
        System.arraycopy(canonical, MXCSR_AT, xsave, XSAVE_MXCSR_AT, Short.BYTES);
        int used = 0b11;
        for (Part part : PARTS) {
            int base = offsets.get(part.component);
            for (int i = 0; (part.component < 2 || base >= XSAVE_LEGACY_BYTES) && i < part.count; i++) {
                int from = part.at + i * part.stride;
                System.arraycopy(canonical, from, xsave, base + part.xsaveAt + i * part.xsaveStride, part.bytes);
                // Upper halves that are marked as in use make SSE code slow, even when they are zero.
                for (int at = from; at < from + part.bytes && (used & (1 << part.component)) == 0; at++) {
                    used |= canonical[at] == 0 ? 0 : 1 << part.component;
                }
            }
        }
        xsave[XSAVE_HEADER_AT] = (byte) used;
        int keysAt = placeOfKeys(xsave, offsets);
        if (hasKeys() && keysAt > 0) {
            System.arraycopy(canonical, KEYS_AT, xsave, keysAt, Integer.BYTES);
            xsave[XSAVE_HEADER_AT + 1] = (byte) (xsave[XSAVE_HEADER_AT + 1] | KEYS_BIT);
        }
    }

    public byte[] toBytes() {
        return bytes.array().clone();
    }

    /** Eight bytes at an offset of the layout above. */
    public long word(int offset) {
        return bytes.getLong(offset);
    }

    /** The name of the first register that differs. */
    public Optional<String> firstDifference(VectorState other) {
        if (hasKeys() && other.hasKeys() && bytes.getInt(KEYS_AT) != other.bytes.getInt(KEYS_AT)) {
            return Optional.of("pkru");
        }
        int at = Arrays.mismatch(withoutKeys(), other.withoutKeys());
        if (at < 0) {
            return Optional.empty();
        }
        if (at >= VECTORS_AT) {
            return Optional.of("vector register " + (at - VECTORS_AT) / VECTOR_BYTES);
        }
        if (at >= X87_AT) {
            return Optional.of(at >= MASKS_AT ? "k" + (at - MASKS_AT) / Long.BYTES : "st" + (at - X87_AT) / 16);
        }
        return Optional.of(at >= MXCSR_AT ? "mxcsr" : "the x87 status");
    }
}
