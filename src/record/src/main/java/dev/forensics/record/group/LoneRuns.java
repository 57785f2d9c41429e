package dev.forensics.record.group;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.arena.GuardedViews;
import dev.forensics.record.arena.ParallelSlot;
import dev.forensics.trace.checkpoint.Mapping;
import java.util.List;

/**
 * The recorder's part in letting the processes of an exact group run alone, beside each other (see token/alone.c). It
 * says what each must guard, recalls those that hold the stream back, and counts.
 */
public final class LoneRuns {
    /** A recorder that is killed loses what is held. */
    private static final long LONGEST_HOLD_NS = 500_000_000;

    private static final long MOST_HELD_BYTES = 4 << 20;
    /** Each hot range adds two, of the 65,530 that a process may have by default. */
    private static final int MOST_MAPPINGS = 32_000;

    private final RecordedService service;
    private final RecordedGroup group;
    private final ParallelSlot slot;
    private Counts counted;
    private boolean isRecalling;

    /** The ticks are those of the members' time in user code. */
    record Counts(long runs, long heldTicks, long loneTicks) {}

    LoneRuns(RecordedService service, RecordedGroup group) {
        this.service = service;
        this.group = group;
        this.slot = group.slot.parallel();
        this.counted = read();
    }

    private Counts read() {
        return new Counts(slot.runs(), slot.heldTicks(), slot.loneTicks());
    }

    /** Since the last call. */
    Counts takeCounts() {
        Counts before = counted;
        counted = read();
        return new Counts(
                Math.max(0, counted.runs - before.runs),
                Math.max(0, counted.heldTicks - before.heldTicks),
                Math.max(0, counted.loneTicks - before.loneTicks));
    }

    /** Gives a member the list of what it must guard. False if it cannot be guarded. */
    public boolean publishViews(RecordedProcess member) {
        List<MapsEntry> maps = member.maps();
        List<MapsEntry> views = maps.stream()
                .filter(entry -> entry.shared()
                        && (entry.isWritable() || group.objects.containsKey(service.files.keyOf(member.pid, entry))))
                .toList();
        // A debugger would stop at each of the guard's faults and steps.
        boolean isPossible = group.isExact()
                && maps.size() <= MOST_MAPPINGS
                && GuardedViews.canGuard(views)
                && ProcFiles.statusNumber(member.pid, "TracerPid") == 0;
        if (isPossible) {
            member.views.publish(views);
        }
        return isPossible;
    }

    /** In the pause of an exact checkpoint, which may have found objects that were never reported. */
    public void reviewViews(RecordedProcess member, List<Mapping> mappings) {
        if (!member.hasSharedMappings && group.members.size() == 1) {
            // With no other process to run beside, a refusal may stand until it shares something.
            return;
        }
        if (!member.views.isGuarded()) {
            member.views.forgetRefusal();
            return;
        }
        List<GuardedViews.View> shared = mappings.stream()
                .filter(mapping -> mapping.kind() == Mapping.Kind.SHARED)
                .map(mapping -> new GuardedViews.View(mapping.start(), mapping.end(), mapping.protection()))
                .toList();
        if (!shared.equals(member.views.read())) {
            member.views.markOutdated();
        }
    }

    /** After a drain. */
    void tend(long nowNs) {
        long heldBytes = group.held.heldBytes();
        if (heldBytes > MOST_HELD_BYTES || group.held.heldForNs(nowNs) > LONGEST_HOLD_NS) {
            recall();
        } else if (isRecalling && heldBytes == 0) {
            isRecalling = false;
            slot.setRecall(false);
        }
    }

    /** Ends the runs that hold events back. True if there are none. */
    public boolean recall() {
        if (group.held.heldBytes() > 0) {
            isRecalling = true;
            slot.setRecall(true);
        }
        return group.held.heldBytes() == 0;
    }
}
