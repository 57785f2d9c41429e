package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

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
    private static boolean joinsAgain(String path) {
        boolean isDevice = path.startsWith("/dev/") && !path.startsWith("/dev/zero ") && !path.startsWith("/dev/shm/");
        return path.startsWith("/") && !path.startsWith("/SYSV") && !isDevice;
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
                    .putShort((short) (joinsAgain(entry.path()) ? 0 : 1));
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
        List<MapsEntry> shown = entries;
        for (View view : views) {
            shown = withWhole(shown, view);
        }
        return shown;
    }

    private static List<MapsEntry> withWhole(List<MapsEntry> entries, View view) {
        Optional<MapsEntry> piece = entries.stream()
                .filter(entry -> entry.shared() && entry.start() < view.end && entry.end() > view.start)
                .findFirst();
        if (piece.isEmpty() || view.start >= view.end) {
            return entries;
        }
        MapsEntry real = piece.get();
        List<MapsEntry> shown = new ArrayList<>();
        entries.stream()
                .filter(entry -> entry.start() < view.start)
                .forEach(entry -> shown.add(entry.within(0, view.start)));
        shown.add(new MapsEntry(
                view.start,
                view.end,
                view.protection,
                true,
                real.offset() + view.start - real.start(),
                real.device(),
                real.inode(),
                real.path()));
        entries.stream()
                .filter(entry -> entry.end() > view.end)
                .forEach(entry -> shown.add(entry.within(view.end, Long.MAX_VALUE)));
        return shown;
    }
}
