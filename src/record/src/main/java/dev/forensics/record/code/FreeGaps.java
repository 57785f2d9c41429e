package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.x86.code.FreeSpace;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Finds room for trampolines that a 32-bit jump can reach and that the program will not miss. */
public record FreeGaps(List<MapsEntry> maps) implements FreeSpace {
    /** Leaves slack for the size of the code that jumps there. */
    static final long REACH = 0x60000000;

    private static final long LOWEST_ADDRESS = 0x100000;

    /** Below a stack, this much may be needed for its growth. */
    private static final long STACK_ROOM = 1L << 28;

    @Override
    public boolean isFree(long start, long end) {
        return start >= LOWEST_ADDRESS
                && AgentMemory.PROGRAM_ADDRESSES.within(start, end).byteCount() == end - start
                && maps.stream()
                        .noneMatch(entry ->
                                entry.end() > start && entry.start() < end + (entry.isStack() ? STACK_ROOM : 0));
    }

    /** As few areas of trampolines as serve these addresses, the earlier ones first. */
    public List<Long> findAreasNear(List<Long> addresses) {
        List<Long> areas = new ArrayList<>();
        for (long address : addresses) {
            if (areas.stream().noneMatch(area -> Math.abs(area - address) < REACH)) {
                findNear(address, Abi.TRAMPOLINE_AREA_BYTES).stream()
                        .filter(found ->
                                areas.stream().allMatch(area -> Math.abs(area - found) >= Abi.TRAMPOLINE_AREA_BYTES))
                        .forEach(areas::add);
            }
        }
        return areas;
    }

    /** The top of a gap is used, because a heap grows up from the bottom of one. */
    @Override
    public OptionalLong findNear(long address, long bytes) {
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
        return best != 0 && Math.abs(best - address) < REACH ? OptionalLong.of(best) : findBesideStack(address, bytes);
    }

    /**
     * Older kernels put the vDSO just above the stack, at times with no room between them. And a huge reservation below
     * the libraries leaves room only above the last of them.
     */
    private OptionalLong findBesideStack(long address, long bytes) {
        LongStream aboveVdso = maps.stream().filter(MapsEntry::isVdso).mapToLong(MapsEntry::end);
        LongStream belowStack =
                maps.stream().filter(MapsEntry::isStack).mapToLong(stack -> stack.start() - 4 * STACK_ROOM);
        LongStream aboveLibraries = IntStream.range(1, maps.size())
                .filter(index -> maps.get(index).isStack())
                .mapToLong(index -> maps.get(index - 1).end());
        return LongStream.concat(LongStream.concat(aboveVdso, belowStack), aboveLibraries)
                .filter(start -> Math.abs(start - address) < REACH && isFree(start, start + bytes))
                .findFirst();
    }
}
