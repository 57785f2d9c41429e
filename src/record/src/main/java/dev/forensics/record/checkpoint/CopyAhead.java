package dev.forensics.record.checkpoint;

import dev.forensics.agent.Abi;
import dev.forensics.linux.log.Log;
import dev.forensics.record.checkpoint.CheckpointJob.Need;
import dev.forensics.record.checkpoint.GroupMappings.Shared;
import dev.forensics.record.code.CodeFile;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * What an exact checkpoint can do while the group still runs: scan code, copy files, and copy pages in rounds, each of
 * those that were written during the last.
 */
final class CopyAhead implements AutoCloseable {
    private static final Logger LOG = Log.of(CopyAhead.class);
    /** Little enough to copy during the pause. */
    private static final long SMALL_REMAINDER_BYTES = 128 << 10;

    private static final long LARGE_REMAINDER_BYTES = 16 << 20;
    /** Comparing this much in the pause costs less than tracking it. */
    private static final long SMALL_OBJECT_BYTES = 2 << 20;

    private static final long LONGEST_SEARCH_NS = 1_000_000_000;
    private static final int WRITER_NS_PER_BYTE = 2;
    private static final int MOST_ROUNDS = 10;
    private static final int MOST_SWEEPS = 4;

    private final RecordedService service;
    private final RecordedGroup group;
    private final CopyPace pace;
    private final long startNs = System.nanoTime();
    /** Steps that come before any more copying. */
    private final Deque<Runnable> steps = new ArrayDeque<>();

    private @Nullable GroupMappings mappings;
    private @Nullable SharedWrites sharedWrites;
    private List<CodeFile> code = List.of();
    private int rounds;
    private int sweeps;
    private long staleAtLastRound;
    private long foundBytes;

    CopyAhead(RecordedService service, RecordedGroup group) {
        this.service = service;
        this.group = group;
        this.pace = new CopyPace(service.journal.writer());
    }

    /** Nothing, when the rest is best copied in the pause. */
    Need advance() {
        if (mappings == null) {
            begin();
        } else if (!steps.isEmpty()) {
            steps.remove().run();
        } else if (!code.stream().allMatch(CodeFile::isScanned) || pace.mustWait() || awaitsSearch(mappings)) {
            return Need.THE_GROUP;
        } else if (!(rounds > 0 && pace.step(this::copySome)) && !beginRound()) {
            return Need.NOTHING;
        }
        return Need.MORE_TIME;
    }

    /** Only before the first round, and not for ever: readers that keep coming would begin one search after another. */
    private boolean awaitsSearch(GroupMappings found) {
        return rounds == 0 && System.nanoTime() - startNs < LONGEST_SEARCH_NS && !found.areWatchesSettled();
    }

    private GroupMappings lookAtMappings() {
        close();
        GroupMappings found = new GroupMappings(service, group, GroupMappings.read(group.activeMembers()));
        mappings = found;
        return found;
    }

    private void begin() {
        GroupMappings found = lookAtMappings();
        code = found.codeToScan();
        // Before any file is copied.
        steps.add(found::watches);
        found.maps.forEach((member, entries) -> steps.add(() -> {
            // One that has logged its end since may have no memory left, before the reaper has it forgotten.
            if (found.maps.containsKey(member) && member.isActive()) {
                found.prepareFiles(member);
                if (member.needsPatching && member.pages.tracker().hasGuardRegions()) {
                    member.agent.setLocal(Abi.LOCAL_AT_HAS_GUARD_REGIONS, 1);
                }
                member.pages.beginCheckpoint(entries, service.options.waitsForRecorder());
            }
        }));
    }

    private void beginSweep() {
        sweeps++;
        GroupMappings found = lookAtMappings();
        // An exact group's new mapping is left to its agent's report, which may be on its way.
        found.openSharedObjects(!group.isExact());
        found.watchFiles();
        found.shared.values().forEach(one -> one.object().markAllStale(one.content()));
        List<Shared> large = found.shared.values().stream()
                .filter(one -> one.object().staleBytes() > SMALL_OBJECT_BYTES)
                .toList();
        sharedWrites = large.isEmpty() ? null : new SharedWrites(group, found, large);
    }

    private List<RecordedProcess> trackedMembers() {
        return group.activeMembers().stream()
                .filter(member -> member.pages.tracker().isExact())
                .toList();
    }

    private boolean copySome() {
        return (mappings != null && mappings.compareSomeShared())
                || trackedMembers().stream()
                        .anyMatch(member -> member.pages.staleBytes() > 0 && member.pages.copySome());
    }

    /** False if another would gain too little. */
    private boolean beginRound() {
        boolean needsSweep = rounds == 0
                ? mappings != null && !mappings.sharedKeys(any -> true).isEmpty()
                : sharedWrites != null && !sharedWrites.collect() && sweeps < MOST_SWEEPS;
        if (needsSweep) {
            beginSweep();
        }
        long stale = mappings == null ? 0 : mappings.staleSharedBytes();
        for (RecordedProcess member : trackedMembers()) {
            member.pages.collectForCopying(member.slot::events);
            stale += member.pages.staleBytes();
        }
        LOG.trace("group {} has {} bytes to copy in round {}", group.stream.id(), stale, rounds);
        boolean isGainingGround = stale < staleAtLastRound / 5 * 4 || rounds < 2 || needsSweep;
        staleAtLastRound = stale;
        foundBytes += stale;
        return ++rounds <= MOST_ROUNDS && stale > SMALL_REMAINDER_BYTES && isGainingGround;
    }

    /** Whether the group writes too fast for it. Otherwise a long pause was bad luck. */
    boolean wasOutrun() {
        return staleAtLastRound > LARGE_REMAINDER_BYTES;
    }

    /** Roughly what the ring's thread has had to do for it. */
    long writerWorkNs() {
        return foundBytes * WRITER_NS_PER_BYTE;
    }

    /** In the pause, marks all of the objects that may differ from what the ring has. */
    void findStaleSharedPages(GroupMappings atRest) {
        SharedWrites writes = sharedWrites != null && sharedWrites.collect() ? sharedWrites : null;
        for (Shared one : atRest.shared.values()) {
            if (writes == null || !writes.covers(one)) {
                one.object().markAllStale(one.content());
            }
        }
    }

    void forget(RecordedProcess member) {
        if (mappings != null) {
            mappings.forget(member);
        }
    }

    @Override
    public void close() {
        if (mappings != null) {
            mappings.close();
        }
        if (sharedWrites != null) {
            sharedWrites.close();
            sharedWrites = null;
        }
    }
}
