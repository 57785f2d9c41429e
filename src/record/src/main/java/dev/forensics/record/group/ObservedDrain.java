package dev.forensics.record.group;

import dev.forensics.record.api.GapCause;
import dev.forensics.record.arena.ObservedBlocks;
import dev.forensics.record.ring.ObservedStream;
import dev.forensics.trace.manifest.Manifest.Stretch;
import java.nio.ByteBuffer;
import java.util.List;

/** Moves what a group's threads have logged by themselves into the ring. They never wait for it. */
final class ObservedDrain {
    static final long BUSY_INTERVAL_NS = 30_000_000;

    /** More than this in one drain, and the threads' own blocks would soon not do. */
    private static final long BUSY_BYTES = 4096;

    /** A recorder that has been away for longer was missing, if events are lost. */
    private static final long ABSENCE_NS = 1_000_000_000;

    private final RecordedService service;
    private final RecordedGroup group;
    private final List<RecordedProcess> members;
    private int firstMember;
    private long movedBytes;
    private long tendedNs = System.nanoTime();

    final ObservedStream stream;

    ObservedDrain(RecordedService service, RecordedGroup group) {
        this.service = service;
        this.group = group;
        this.members = group.members;
        this.stream = new ObservedStream(service.journal, group.stream.id());
    }

    void beginAt(long sinceNs) {
        tendedNs = Math.max(tendedNs, Math.min(sinceNs, System.nanoTime()));
    }

    /** Returns how soon it should be called again. */
    long tend(long nowNs) {
        if (group.life.gap().isEmpty()) {
            drain();
            countLoss(nowNs);
            stream.flushIfOld(nowNs);
        }
        tendedNs = nowNs;
        boolean isBusy = movedBytes > BUSY_BYTES;
        movedBytes = 0;
        return isBusy ? BUSY_INTERVAL_NS : Long.MAX_VALUE;
    }

    /** As much as the ring's queue has room for. False if that is not all. */
    boolean drain() {
        for (int done = 0; done < members.size(); done++) {
            // No member is always last.
            firstMember = (firstMember + 1) % members.size();
            if (!drain(members.get(firstMember), false)) {
                return false;
            }
        }
        return true;
    }

    /** For a crash or a seal, which are worth waiting for the disk. */
    void drainWhole(RecordedProcess member) {
        if (!group.isExact() && group.life.gap().isEmpty()) {
            drain(member, true);
            countLoss(System.nanoTime());
        }
    }

    private boolean drain(RecordedProcess member, boolean waitsForRoom) {
        return member.buffer == null
                || member.buffer.observed.drain(new ObservedBlocks.Sink() {
                    @Override
                    public boolean offer(ByteBuffer from, int offset, int bytes) {
                        if (!waitsForRoom && !stream.hasRoomFor(bytes)) {
                            return false;
                        }
                        stream.stage(member.info.serial(), from, offset, bytes);
                        return true;
                    }

                    @Override
                    public void keep(int records) {
                        int bytes = stream.keepStaged();
                        movedBytes += bytes;
                        service.counters.eventBytes += bytes;
                        service.ledger.observedEvents += records;
                        member.observedEvents += records;
                    }
                });
    }

    void countLoss(long nowNs) {
        long lost = takeLostEvents();
        if (group.life.state() instanceof GroupState.Observed now) {
            service.ledger.lostEvents += lost;
            group.stretches.noteLoss(lost);
            if (lost > 0 && nowNs - tendedNs > ABSENCE_NS) {
                group.stretches.end(tendedNs);
                group.announce(GapCause.RECORDER_SILENT, tendedNs, nowNs);
                group.stretches.begin(Stretch.OBSERVED, now.reason().label(), nowNs);
                tendedNs = nowNs;
            }
        }
    }

    /** Those that have been overwritten since the last call. */
    private long takeLostEvents() {
        long lost = 0;
        for (RecordedProcess member : members) {
            long total = member.slot.lostEvents();
            lost += Math.max(0, Math.min(total - member.lostEvents, Integer.MAX_VALUE));
            member.lostEvents = total;
        }
        return lost;
    }
}
