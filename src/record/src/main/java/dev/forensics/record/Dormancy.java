package dev.forensics.record;

import dev.forensics.linux.proc.EndWatch;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.record.group.RecordedService;
import dev.forensics.trace.ring.Ring;

/**
 * Lets the recorder of a nearly idle service sleep for long. Each wake-up finds cold caches, and they are most of what
 * such a service costs. Nothing urgent waits for one: agents ring the doorbell, and the kernel tells of a kill.
 */
final class Dormancy implements AutoCloseable {
    /** Also what a killed recorder can lose of such a service's events. */
    static final long SLEEP_NS = 10_000_000_000L;

    /** Longer than what a request leaves to be done later, such as closing a seam or finding an unseen exec. */
    private static final long SETTLING_NS = 2_500_000_000L;

    private static final long LEAST_FLUSH_INTERVAL_NS = 1_000_000_000;

    private final RecordedService service;
    private final EndWatch ends;
    private volatile long spell;
    private long spells;
    private int processes;
    private int rings;
    private long stirredNs = System.nanoTime();
    private long flushedNs = stirredNs;
    private long checkpointsWhenShrunk;

    Dormancy(RecordedService service, Runnable ringDoorbell) {
        this.service = service;
        this.ends = new EndWatch(ringDoorbell);
    }

    /** Numbers the present spell of dormancy, in which no process has come or gone. Zero if there is none. */
    long spell() {
        return spell;
    }

    /** Before a turn. {@code ringsSoFar} are those of the doorbell, apart from the commands'. */
    void noteRings(int ringsSoFar, long nowNs) {
        if (ringsSoFar != rings) {
            rings = ringsSoFar;
            stirredNs = nowNs;
            spell = 0;
        }
    }

    /** After a turn that has left nothing to wait for. True if the recorder may sleep for long. */
    boolean tryToRest(long nowNs) {
        boolean begins = spell == 0 || processes != service.processes.size();
        if (begins) {
            spell = 0;
            processes = service.processes.size();
            if (nowNs - stirredNs < SETTLING_NS
                    || !service.processes.values().stream().allMatch(process -> ends.add(process.handle))) {
                return false;
            }
            spell = ++spells;
        }
        if (nowNs - flushedNs > LEAST_FLUSH_INTERVAL_NS) {
            flushedNs = nowNs;
            service.groups.values().forEach(group -> group.stream.shrink());
        }
        if (begins || checkpointsWhenShrunk != service.counters.checkpoints) {
            checkpointsWhenShrunk = service.counters.checkpoints;
            service.journal.writer().submit(0, Ring::shrink);
            NativeBuffer.dropData();
        }
        return true;
    }

    void end() {
        spell = 0;
    }

    @Override
    public void close() {
        ends.close();
    }
}
