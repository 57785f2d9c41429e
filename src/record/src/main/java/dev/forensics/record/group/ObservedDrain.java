package dev.forensics.record.group;

import dev.forensics.record.arena.ObservedBlocks;
import dev.forensics.record.ring.ObservedStream;
import java.nio.ByteBuffer;
import java.util.List;

/** Moves what a group's threads have logged by themselves into the ring. They never wait for it. */
final class ObservedDrain {
    private final RecordedService service;
    private final List<RecordedProcess> members;
    private int firstMember;
    private long movedBytes;

    final ObservedStream stream;

    ObservedDrain(RecordedService service, long stream, List<RecordedProcess> members) {
        this.service = service;
        this.members = members;
        this.stream = new ObservedStream(service.journal, stream);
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
        drain(member, true);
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
                    }
                });
    }

    long takeMovedBytes() {
        long bytes = movedBytes;
        movedBytes = 0;
        return bytes;
    }

    /** Those that have been overwritten since the last call. */
    long takeLostEvents() {
        long lost = 0;
        for (RecordedProcess member : members) {
            long total = member.slot.lostEvents();
            lost += Math.max(0, Math.min(total - member.lostEvents, Integer.MAX_VALUE));
            member.lostEvents = total;
        }
        return lost;
    }
}
