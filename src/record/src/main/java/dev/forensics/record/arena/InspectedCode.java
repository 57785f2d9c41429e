package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.RangeSet;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * One process's list of the code whose protection its agent changes, so as to see it before it runs (see
 * memory/inspection.h). The process may have written anything there.
 */
public record InspectedCode(ProcessMemory memory) {
    private static final long LIST = Abi.DATA_START + Abi.AGENT_DATA_AT_INSPECTION;
    private static final int LIST_BYTES = Abi.INSPECTION_AT_RANGES + Abi.MAX_INSPECTED_RANGES * Abi.CODE_RANGE_SIZE;
    private static final int ANY_ACCESS = 7;

    /** With the protection that the program gave it. */
    record Range(long start, long end, int protection) {}

    /** The kernel may refuse to make anything else executable again, or write to it at any time. */
    public boolean canInspect(long start, long end) {
        return memory.mapsOverlapping(start, end).stream().allMatch(InspectedCode::isPlainMemory);
    }

    private static boolean isPlainMemory(MapsEntry entry) {
        return !entry.shared()
                && !entry.isFile()
                && (entry.path().isEmpty() || entry.path().startsWith("[anon:"));
    }

    /** Before the agent starts. */
    public void forbid() {
        memory.writeInt(LIST + Abi.INSPECTION_AT_IS_FORBIDDEN, 1);
    }

    /** For code that the agent has not seen being made. No thread may run meanwhile. */
    public void offerGenerated(MapsEntry entry, RangeSet pages) {
        if (isPlainMemory(entry)) {
            offer(pages, entry.protection(), false);
        }
    }

    /** For pages of a file. No thread may run meanwhile. */
    public void offerSuspect(MapsEntry entry, RangeSet pages) {
        offer(pages, entry.protection(), true);
    }

    private void offer(RangeSet pages, int protection, boolean isSuspect) {
        for (int range = 0; range < pages.rangeCount(); range++) {
            int count = memory.readInt(LIST + Abi.INSPECTION_AT_OFFER_COUNT);
            if (Integer.compareUnsigned(count, Abi.MAX_OFFERED_RANGES) >= 0) {
                return;
            }
            ByteBuffer offer = ProcessMemory.littleEndian(Abi.CODE_RANGE_SIZE);
            offer.putLong(pages.start(range))
                    .putLong(pages.end(range))
                    .putInt(protection)
                    .putInt(isSuspect ? 1 : 0);
            memory.write(LIST + Abi.INSPECTION_AT_OFFERS + (long) count * Abi.CODE_RANGE_SIZE, offer.array());
            memory.writeInt(LIST + Abi.INSPECTION_AT_OFFER_COUNT, count + 1);
        }
    }

    /** The mappings as the program made them. A running agent may release a range while they are read. */
    public List<MapsEntry> hideIn(Supplier<List<MapsEntry>> maps) {
        List<Range> before = read();
        List<MapsEntry> entries = maps.get();
        for (Range range : before.isEmpty() ? read() : before) {
            entries = hide(range, entries);
        }
        return entries;
    }

    private List<Range> read() {
        ByteBuffer list = memory.readBuffer(LIST, LIST_BYTES);
        List<Range> ranges = new ArrayList<>();
        for (int index = 0; index < Math.min(list.getInt(Abi.INSPECTION_AT_COUNT), Abi.MAX_INSPECTED_RANGES); index++) {
            int at = Abi.INSPECTION_AT_RANGES + index * Abi.CODE_RANGE_SIZE;
            ranges.add(new Range(
                    list.getLong(at),
                    list.getLong(at + Abi.CODE_RANGE_AT_END),
                    list.getInt(at + Abi.CODE_RANGE_AT_PROTECTION) & ANY_ACCESS));
        }
        return ranges;
    }

    static List<MapsEntry> hide(Range range, List<MapsEntry> entries) {
        List<MapsEntry> shown = new ArrayList<>(entries.size());
        for (MapsEntry entry : entries) {
            if (entry.shared() || Math.max(entry.start(), range.start) >= Math.min(entry.end(), range.end)) {
                shown.add(entry);
                continue;
            }
            if (entry.start() < range.start) {
                shown.add(entry.within(entry.start(), range.start));
            }
            MapsEntry part = entry.within(range.start, range.end);
            MapsEntry first = !shown.isEmpty() && continues(shown.get(shown.size() - 1), part, range)
                    ? shown.remove(shown.size() - 1)
                    : part;
            shown.add(new MapsEntry(
                    first.start(),
                    part.end(),
                    range.protection,
                    false,
                    first.offset(),
                    part.device(),
                    part.inode(),
                    part.path()));
            if (entry.end() > range.end) {
                shown.add(entry.within(range.end, entry.end()));
            }
        }
        return shown;
    }

    private static boolean continues(MapsEntry last, MapsEntry part, Range range) {
        return last.end() == part.start()
                && last.protection() == range.protection
                && !last.shared()
                && last.path().equals(part.path())
                && (!part.isFile() || last.offset() + last.length() == part.offset());
    }
}
