package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import java.util.List;
import java.util.OptionalLong;

/** Finds room for trampolines that a 32-bit jump can reach and that the program will not miss. */
public final class FreeGaps {
    /** Leaves slack for the size of the code that jumps there. */
    static final long REACH = 0x60000000;

    private static final long LOWEST_ADDRESS = 0x100000;

    private FreeGaps() {}

    /** The top of a gap is used, because a heap grows up from the bottom of one. */
    public static OptionalLong near(List<MapsEntry> maps, long address, long bytes) {
        long best = 0;
        long gapStart = LOWEST_ADDRESS;
        for (MapsEntry above : maps) {
            long candidate = above.start() - bytes;
            boolean isReserved = above.isStack()
                    || above.path().equals("[heap]")
                    || (above.start() >= Abi.AGENT_START && above.start() < Abi.AGENT_END);
            if (candidate >= gapStart && !isReserved && Math.abs(candidate - address) < Math.abs(best - address)) {
                best = candidate;
            }
            gapStart = Math.max(gapStart, above.end());
        }
        return best != 0 && Math.abs(best - address) < REACH ? OptionalLong.of(best) : OptionalLong.empty();
    }
}
