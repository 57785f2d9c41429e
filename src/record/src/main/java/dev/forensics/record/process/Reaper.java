package dev.forensics.record.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.group.GroupState;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.trace.manifest.Manifest.End;

/** Notices the ends of processes and groups, whether or not an agent had the chance to tell. */
public final class Reaper {
    private static final long CHECK_INTERVAL_NS = 40_000_000;
    /** Between the loss of a killed process's memory and the end of its last thread. */
    private static final long LONGEST_TEARDOWN_NS = 1_000_000_000;
    /** A merged group's waiters find their new group within one timeout. */
    private static final long MERGED_GROUP_GRACE_NS = 2_000_000_000;

    private final RecordedService service;
    private final Execs execs;
    private final UnseenExecs unseenExecs;
    private long lastCheckNs = System.nanoTime();
    private boolean isAwaitingDeath;

    public Reaper(RecordedService service, Execs execs, UnseenExecs unseenExecs) {
        this.unseenExecs = unseenExecs;
        this.service = service;
        this.execs = execs;
    }

    public boolean isAwaitingDeath() {
        return isAwaitingDeath;
    }

    /** With {@code looksAtAll}, it does not wait for its interval. */
    public void reap(long nowNs, boolean looksAtAll) {
        boolean isDue = looksAtAll || nowNs - lastCheckNs > CHECK_INTERVAL_NS;
        lastCheckNs = isDue ? nowNs : lastCheckNs;
        isAwaitingDeath = false;
        for (RecordedProcess process : service.allProcesses()) {
            boolean hasSaidSo = process.slot.state() == Abi.PROCESS_ENDED;
            if ((hasSaidSo || isDue || process.group.life.isCheckpointing()) && !execs.involves(process)) {
                check(process, hasSaidSo, nowNs);
            }
        }
        for (RecordedGroup group : service.allGroups()) {
            boolean wasMerged = group.life.state() instanceof GroupState.Merged merged
                    && nowNs - merged.sinceNs() < MERGED_GROUP_GRACE_NS;
            if (group.members.isEmpty() && !wasMerged && !group.hasUnknownMember()) {
                service.removeGroup(group);
            }
        }
    }

    private void check(RecordedProcess process, boolean hasSaidSo, long nowNs) {
        boolean isDead = process.handle.hasEnded();
        if (hasSaidSo && process.leavesBecause == null && process.agent.local(Abi.LOCAL_AT_HAS_LEFT) != 0) {
            process.leavesBecause = "needed the agent gone while the recorder did not answer";
        }
        if (hasSaidSo && process.slot.endKind() == Abi.END_NONE && process.leavesBecause != null) {
            if (!process.leavesBecause.equals(Departure.DETACHED)) {
                service.journal.warn(
                        "process " + process.info.pid() + " ran on unrecorded: it " + process.leavesBecause, "");
            }
            finish(process, new End(End.UNRECORDED, 0, 0, 0, nowNs, false));
        } else if (isDead) {
            // It may have logged more since this turn began, and its end must not come before that.
            finish(process, endOf(process, System.nanoTime()));
        } else if (hasSaidSo) {
            // Its slots stay taken until no thread is left that could still touch them.
            isAwaitingDeath = true;
        } else if (process.agent.isPresent()) {
            process.agentMissingSinceNs = 0;
            if (process.hasLeaveOrder) {
                Departure.wakeSleepers(process);
            }
        } else if (process.agentMissingSinceNs == 0) {
            process.agentMissingSinceNs = nowNs;
        } else if (nowNs - process.agentMissingSinceNs > LONGEST_TEARDOWN_NS
                && unseenExecs.mayAttach(nowNs)
                && !ProcFiles.link(process.pid, "exe").isEmpty()) {
            recoverFromUnseenExec(process, nowNs);
        }
    }

    private static End endOf(RecordedProcess process, long nowNs) {
        process.group.drain();
        process.group.clearEvents();
        if (process.slot.endKind() == Abi.END_NONE) {
            // The agent sees every other way to die, unless an exec has wiped it out.
            return process.slot.endTid() != 0
                    ? process.end(End.UNRECORDED, 0, 0, 0, nowNs)
                    : process.end(End.SIGNAL, Signals.SIGKILL, 0, 0, nowNs);
        }
        String kind = process.slot.endKind() == Abi.END_EXIT ? End.EXIT : End.SIGNAL;
        return process.end(kind, process.slot.endCode(), process.slot.endTid(), process.slot.endPc(), nowNs);
    }

    private void finish(RecordedProcess process, End end) {
        RecordedGroup group = process.group;
        group.drain();
        service.reportEnd(process, end);
        boolean diedHolding = group.slot.isHeldBy(process.slot) && !process.slot.hasLoggedEnd();
        if ((diedHolding || process.slot.countsAsLone()) && group.members.size() > 1) {
            // What it did to shared memory after its last event is unknown, and the others would wait for it.
            group.observe(ObserveReason.HOLDER_KILLED);
        }
        service.remove(process);
    }

    /** It stopped waiting for the recorder and went ahead. */
    private void recoverFromUnseenExec(RecordedProcess process, long nowNs) {
        process.group.observe(ObserveReason.RECORDER_SILENT);
        finish(process, process.end(End.UNRECORDED, 0, 0, 0, nowNs));
        unseenExecs.takeIn(process.pid, process.credentials);
    }
}
