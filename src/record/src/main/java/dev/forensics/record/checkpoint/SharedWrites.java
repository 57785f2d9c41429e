package dev.forensics.record.checkpoint;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.checkpoint.GroupMappings.Shared;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.memory.PageEvictions;
import dev.forensics.record.memory.SharedObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds what a group writes to large shared objects while they are compared, so that the pause need not read them.
 *
 * <p>The marks of those writes are in the members' page tables, and go with them. So the answer only counts if no member
 * has come or gone, none has changed a mapping of the objects or written to one unreported, which its agent tells (see
 * sharing.c), and the kernel has evicted nothing.
 */
final class SharedWrites implements AutoCloseable {
    private final RecordedGroup group;
    private final Map<RecordedProcess, List<View>> views = new LinkedHashMap<>();
    private final Map<SharedObject, RangeSet> watched = new HashMap<>();
    private final PageEvictions evictions;
    private final List<Shared> objects;
    private final long loneRunsAtStart;
    private final boolean wasAnyGuarded;

    private boolean isSpoilt;

    private record View(SharedObject object, MapsEntry entry) {}

    /** All pages of the objects are stale afterwards. */
    SharedWrites(RecordedGroup group, GroupMappings mappings, List<Shared> objects) {
        this.group = group;
        this.objects = objects;
        this.loneRunsAtStart = group.slot.parallel().runs();
        this.wasAnyGuarded = group.activeMembers().stream().anyMatch(member -> member.views.isGuarded());
        List<MapsEntry> entries = new ArrayList<>();
        for (RecordedProcess member : mappings.maps.keySet()) {
            List<View> own = new ArrayList<>();
            objects.forEach(one -> one.views().stream()
                    .filter(view -> view.pid() == member.pid)
                    .forEach(view -> own.add(new View(one.object(), view.entry()))));
            own.forEach(view -> entries.add(view.entry));
            views.put(member, own);
        }
        evictions = new PageEvictions(!entries.stream().allMatch(SharedWrites::isInMemory));
        boolean coversFiles = !entries.stream().allMatch(MapsEntry::isAnonymousShared);
        views.forEach((member, own) -> watch(member, addressesOf(own), coversFiles));
        // Whatever the agents did before they were told shows here.
        isSpoilt = group.hasUnknownMember()
                || views.keySet().stream()
                        .anyMatch(member -> !member.pages.tracker().isExact()
                                || !sharedOf(member.maps())
                                        .equals(sharedOf(mappings.maps.getOrDefault(member, List.of()))));
        collect();
        for (Shared one : objects) {
            watched.put(one.object(), one.content().offsets());
            one.object().markAllStale(one.content());
        }
    }

    private static List<MapsEntry> sharedOf(List<MapsEntry> entries) {
        return entries.stream().filter(MapsEntry::shared).toList();
    }

    private static boolean isInMemory(MapsEntry entry) {
        return entry.isAnonymousShared()
                || List.of("/SYSV", "/memfd:", "/anon_hugepage", "/dev/shm/").stream()
                        .anyMatch(entry.path()::startsWith);
    }

    private static RangeSet addressesOf(List<View> own) {
        return own.stream()
                .map(view -> RangeSet.of(view.entry.start(), view.entry.end()))
                .reduce(RangeSet.EMPTY, RangeSet::union);
    }

    private static void watch(RecordedProcess member, RangeSet addresses, boolean coversFiles) {
        member.agent.setLocal(Abi.LOCAL_AT_HAS_LOST_SHARED_WRITES, 0);
        member.agent.setLocal(Abi.LOCAL_AT_WATCHES_SHARED_FILES, coversFiles ? 1 : 0);
        boolean isEmpty = addresses.isEmpty();
        member.memory.writeLong(
                AgentMemory.LOCAL + Abi.LOCAL_AT_WATCHED_SHARED_START, isEmpty ? 0 : addresses.start(0));
        member.memory.writeLong(
                AgentMemory.LOCAL + Abi.LOCAL_AT_WATCHED_SHARED_END,
                isEmpty ? 0 : addresses.end(addresses.rangeCount() - 1));
    }

    /** Makes the pages stale that were written since the last call. False if some may have been missed, ever. */
    boolean collect() {
        isSpoilt = isSpoilt || !List.copyOf(views.keySet()).equals(group.activeMembers());
        if (!isSpoilt) {
            views.forEach(SharedWrites::collect);
            isSpoilt = views.keySet().stream()
                            .anyMatch(member -> member.agent.local(Abi.LOCAL_AT_HAS_LOST_SHARED_WRITES) != 0
                                    || !member.agent.isPresent())
                    || evictions.mayHaveHappened()
                    || mayHaveReadClosedPages();
        }
        return !isSpoilt;
    }

    private boolean mayHaveReadClosedPages() {
        return (wasAnyGuarded || group.slot.parallel().runs() != loneRunsAtStart)
                && objects.stream().anyMatch(one -> one.content().hasReadThroughViews());
    }

    private static void collect(RecordedProcess member, List<View> own) {
        List<View> writable =
                own.stream().filter(view -> view.entry.isWritable()).toList();
        RangeSet written = member.pages.tracker().takeSharedWrites(addressesOf(writable));
        for (View view : writable) {
            view.object.markStale(written.within(view.entry.start(), view.entry.end())
                    .shifted(view.entry.offset() - view.entry.start()));
        }
    }

    /** Whether all of the object that is mapped now has been watched. */
    boolean covers(Shared one) {
        return one.content().offsets().equals(watched.getOrDefault(one.object(), RangeSet.EMPTY));
    }

    @Override
    public void close() {
        group.members.forEach(member -> watch(member, RangeSet.EMPTY, false));
    }
}
