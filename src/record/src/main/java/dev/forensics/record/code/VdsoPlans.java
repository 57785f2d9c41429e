package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.x86.code.VdsoRewrite;
import dev.forensics.x86.code.VdsoRewriter;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Remembers how the vDSO is rewritten. New programs all have the same one, at one of a few distances from its area. */
final class VdsoPlans {
    private static final int MOST_REMEMBERED = 16;
    private static final Map<Situation, VdsoRewrite> AT_ADDRESS_ZERO = new ConcurrentHashMap<>();

    private record Situation(ByteBuffer image, long distance) {
        /** Hashing the image would take as long as planning. */
        @Override
        public int hashCode() {
            return Long.hashCode(distance);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Situation that && distance == that.distance && image.equals(that.image);
        }
    }

    private VdsoPlans() {}

    static VdsoRewrite of(byte[] image, long address, long trampoline) {
        if (AT_ADDRESS_ZERO.size() >= MOST_REMEMBERED) {
            AT_ADDRESS_ZERO.clear();
        }
        VdsoRewrite known = AT_ADDRESS_ZERO.computeIfAbsent(
                new Situation(ByteBuffer.wrap(image), trampoline - address),
                unused -> shifted(VdsoRewriter.plan(image, address, trampoline, Abi.VDSO_ENTRY), -address));
        return shifted(known, address);
    }

    /** Its code reaches the agent by an absolute address, and all else by relative ones. */
    private static VdsoRewrite shifted(VdsoRewrite plan, long distance) {
        Map<String, Long> originals = new HashMap<>(plan.originals());
        originals.replaceAll((name, address) -> address + distance);
        return new VdsoRewrite(
                plan.trampoline(),
                plan.patches().stream().map(patch -> patch.shifted(distance)).toList(),
                originals);
    }
}
