package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * One process's list of its mappings of shared objects, whose protection its agent changes so that it can run beside
 * others (see pages/pages.h). The process may have written anything there.
 */
public record GuardedViews(ProcessMemory memory) {
    private static final long VIEWS = Abi.DATA_START + Abi.AGENT_DATA_AT_SHARED_VIEWS;
    private static final long LARGEST_OBJECT_BYTES = (long) Kernel.PAGE_BYTES << Abi.OBJECT_PAGE_BITS;

    /** With the protection that the program gave it. */
    public record View(long start, long end, int protection) {}

    public static boolean canGuard(List<MapsEntry> entries) {
        return entries.size() <= Abi.MAX_VIEWS && entries.stream().allMatch(GuardedViews::canGuard);
    }

    /** Giving back the right to execute may be forbidden, and a page that can be written can always be read. */
    private static boolean canGuard(MapsEntry entry) {
        return !entry.isExecutable()
                && entry.protection() != Kernel.PROT_WRITE
                && entry.offset() >= 0
                && entry.offset() <= LARGEST_OBJECT_BYTES - entry.length();
    }

    /** The pieces of a System V segment or a device's mapping stay apart, and each counts as one more user of it. */
    private static boolean joinsAgain(MapsEntry entry) {
        String path = entry.path();
        boolean isDevice = path.startsWith("/dev/") && !path.startsWith("/dev/zero ") && !path.startsWith("/dev/shm/");
        return path.startsWith("/") && !entry.isSystemV() && !isDevice;
    }

    /** For a process that is not guarded. Objects that get the same number only share their hot pages. */
    public void publish(List<MapsEntry> entries) {
        ByteBuffer list = ProcessMemory.littleEndian(entries.size() * Abi.VIEW_SIZE);
        for (MapsEntry entry : entries) {
            long object = Long.remainderUnsigned(entry.inode(), Abi.OBJECT_NUMBERS);
            list.putLong(entry.start())
                    .putLong(entry.length())
                    .putInt((int) ((object << Abi.OBJECT_PAGE_BITS) + entry.offset() / Kernel.PAGE_BYTES))
                    .putShort((short) entry.protection())
                    .putShort((short) (joinsAgain(entry) ? 0 : 1));
        }
        memory.write(VIEWS + Abi.VIEWS_AT_LIST, list.array());
        memory.writeInt(VIEWS + Abi.VIEWS_AT_COUNT, entries.size());
    }

    public boolean isGuarded() {
        return memory.readInt(VIEWS + Abi.VIEWS_AT_IS_GUARDED) != 0;
    }

    /** None unless it is guarded. */
    public List<View> read() {
        int count = isGuarded() ? Math.min(memory.readInt(VIEWS + Abi.VIEWS_AT_COUNT), Abi.MAX_VIEWS) : 0;
        if (count <= 0) {
            return List.of();
        }
        ByteBuffer list = memory.readBuffer(VIEWS + Abi.VIEWS_AT_LIST, count * Abi.VIEW_SIZE);
        List<View> views = new ArrayList<>();
        for (int at = 0; at < list.capacity(); at += Abi.VIEW_SIZE) {
            long start = list.getLong(at);
            views.add(new View(
                    start, start + list.getLong(at + Abi.VIEW_AT_BYTES), list.getShort(at + Abi.VIEW_AT_PROTECTION)));
        }
        return views;
    }

    public RangeSet addresses() {
        return read().stream()
                .map(view -> AgentMemory.PROGRAM_ADDRESSES.within(view.start, view.end))
                .reduce(RangeSet.EMPTY, RangeSet::union);
    }

    /** It lifts its guard before it next runs program code. */
    public void markOutdated() {
        memory.writeInt(VIEWS + Abi.VIEWS_AT_IS_OUTDATED, 1);
    }

    /** A process that could not be guarded may try again. */
    public void forgetRefusal() {
        memory.writeInt(VIEWS + Abi.VIEWS_AT_IS_REFUSED, 0);
    }

    /** The mappings as the program made them: each view whole again, and with its own protection. */
    public static List<MapsEntry> hideGuard(List<MapsEntry> entries, List<View> views) {
        if (views.isEmpty()) {
            return entries;
        }
        List<MapsEntry> shown = new ArrayList<>();
        int next = 0;
        long shownUpTo = 0;
        for (View view : views) {
            int piece = view.start < shownUpTo ? -1 : firstPieceOf(view, entries, next);
            if (piece < 0) {
                continue;
            }
            for (; entries.get(next).end() <= view.start; next++) {
                addPart(entries.get(next), shownUpTo, view.start, shown);
            }
            addPart(entries.get(next), shownUpTo, view.start, shown);
            shown.add(whole(view, entries.get(piece)));
            shownUpTo = view.end;
        }
        for (; next < entries.size(); next++) {
            addPart(entries.get(next), shownUpTo, Long.MAX_VALUE, shown);
        }
        return shown;
    }

    /** Negative if it has none, as a view may that the process has made up. */
    private static int firstPieceOf(View view, List<MapsEntry> entries, int from) {
        for (int index = from;
                view.start < view.end
                        && index < entries.size()
                        && entries.get(index).start() < view.end;
                index++) {
            if (entries.get(index).shared() && entries.get(index).end() > view.start) {
                return index;
            }
        }
        return -1;
    }

    private static void addPart(MapsEntry entry, long from, long to, List<MapsEntry> shown) {
        if (Math.max(entry.start(), from) < Math.min(entry.end(), to)) {
            shown.add(entry.within(from, to));
        }
    }

    private static MapsEntry whole(View view, MapsEntry piece) {
        return new MapsEntry(
                view.start,
                view.end,
                view.protection,
                true,
                piece.offset() + view.start - piece.start(),
                piece.device(),
                piece.inode(),
                piece.path());
    }
}
