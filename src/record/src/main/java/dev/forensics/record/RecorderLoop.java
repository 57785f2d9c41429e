package dev.forensics.record;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.change.RemoteWrites;
import dev.forensics.record.checkpoint.CheckpointJob;
import dev.forensics.record.checkpoint.Checkpoints;
import dev.forensics.record.checkpoint.SegmentSchedule;
import dev.forensics.record.group.GroupState;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.process.Admission;
import dev.forensics.record.process.ArenaDamage;
import dev.forensics.record.process.Execs;
import dev.forensics.record.process.ForkDiscovery;
import dev.forensics.record.process.Reaper;
import dev.forensics.record.process.UnseenExecs;
import dev.forensics.record.request.Requests;
import dev.forensics.record.ring.Futures;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;

/** One turn of a service's thread: new processes, their requests, ends, events, checkpoints. */
final class RecorderLoop implements AutoCloseable {
    private static final Logger LOG = Log.of(RecorderLoop.class);
    private static final long IDLE_SLEEP_NS = 100_000_000;
    static final long QUIET_SLEEP_NS = 500_000_000;
    private static final long WAITING_SLEEP_NS = 1_000_000;
    private static final long EXEC_SLEEP_NS = 50_000;

    final RecordedService service;
    final Admission admission;
    final Execs execs;
    final ForkDiscovery discovery;
    final Reaper reaper;
    final SegmentSchedule schedule;
    final ArenaDamage damage;

    private final RemoteWrites remoteWrites;
    private final Requests requests;
    private final Checkpoints checkpoints;
    private final UnseenExecs unseenExecs;
    private int unlistedProcesses;
    private boolean isOccupied;

    RecorderLoop(RecordedService service) {
        this.service = service;
        this.admission = new Admission(service);
        this.execs = new Execs(service, admission);
        this.discovery = new ForkDiscovery(service);
        this.unseenExecs = new UnseenExecs(service, execs, admission);
        this.reaper = new Reaper(service, execs, unseenExecs);
        this.damage = new ArenaDamage(service, execs);
        this.schedule = new SegmentSchedule(service);
        this.checkpoints = new Checkpoints(service);
        this.remoteWrites = new RemoteWrites(service);
        this.requests = new Requests(service, execs, remoteWrites);
    }

    boolean hasProcesses() {
        return !service.processes.isEmpty() || !execs.isEmpty() || discovery.isExpectingChildren();
    }

    /** Returns how long the thread may sleep, unless the doorbell rings. */
    long turn() {
        long nowNs = System.nanoTime();
        isOccupied |= hasProcesses();
        service.ledger.advance(nowNs, service.groups.values());
        damage.check(nowNs);
        long sleepNs;
        try {
            answer(nowNs);
        } finally {
            // However often the rest fails, an end must be noticed: it is what seals an incident.
            try {
                reaper.reap(nowNs, false);
                sleepNs = advance(nowNs);
            } finally {
                noticeLastEnd(nowNs);
            }
        }
        return sleepNs;
    }

    private void answer(long nowNs) {
        execs.poll(nowNs);
        discovery.findNewProcesses(nowNs, false);
        service.arena.setMayMixModes(service.options.mode() != RecordingMode.OBSERVE
                && (service.groups.size() > 1 || discovery.isExpectingChildren()));
        for (RecordedProcess process : service.allProcesses()) {
            Request request = process.mailbox.request();
            if (process.parkedRequest != null && !process.mailbox.isWaitingFor(process.parkedRequest)) {
                process.parkedRequest = null;
            }
            if (request != null && process.parkedRequest == null) {
                guard(
                        process.group,
                        () -> {
                            service.arena.lifeSigns().noteStep();
                            requests.serve(process, request);
                            return true;
                        },
                        false);
            }
        }
    }

    private long advance(long nowNs) {
        unseenExecs.collect(nowNs);
        schedule.advance(nowNs);
        long sleepNs = execs.isUnderWay(nowNs)
                ? EXEC_SLEEP_NS
                : reaper.isAwaitingDeath() || !execs.isEmpty() ? WAITING_SLEEP_NS : idleSleepNs();
        service.drainAll();
        checkpoints.dropEnded();
        for (RecordedGroup group : service.allGroups()) {
            sleepNs = Math.min(sleepNs, tend(group, nowNs));
        }
        if (service.arena.unlistedProcesses() != unlistedProcesses && !damage.isRecent(nowNs)) {
            unlistedProcesses = service.arena.unlistedProcesses();
            service.journal.warn(
                    "some processes ran unrecorded: the service has more than can be recorded at once", "");
        }
        return isOccupied && !hasProcesses() ? 0 : sleepNs;
    }

    private void noticeLastEnd(long nowNs) {
        if (isOccupied && !hasProcesses()) {
            // The last one may have forked just before it ended.
            discovery.findNewProcesses(nowNs, false);
            isOccupied = hasProcesses();
            if (!isOccupied) {
                service.listener.allEnded();
            }
        }
    }

    /** Whether it has few events, all exact, and nothing that it could only find by looking again. */
    boolean isCalm(long nowNs) {
        boolean isCalm = schedule.isQuiet()
                && schedule.problem(nowNs) == null
                && !service.options.watchesOutput()
                && !damage.isRecent(nowNs)
                && execs.isEmpty()
                && !unseenExecs.isSearching()
                && !discovery.isExpectingChildren();
        for (RecordedGroup group : service.groups.values()) {
            isCalm &= group.isExact();
        }
        for (RecordedProcess process : service.processes.values()) {
            isCalm &= process.agentMissingSinceNs == 0 && process.leavesBecause == null;
        }
        return isCalm;
    }

    private long idleSleepNs() {
        return schedule.isQuiet() ? QUIET_SLEEP_NS : IDLE_SLEEP_NS;
    }

    /** A failure costs one group its exactness, unless its process has simply died under the recorder's hands. */
    private <T> T guard(RecordedGroup group, Supplier<T> work, T afterFailure) {
        // One that ends meanwhile is no longer active afterwards.
        List<RecordedProcess> members = group.activeMembers();
        try {
            return work.get();
        } catch (RuntimeException e) {
            LOG.debug("group {} failed: {}", group.stream.id(), Futures.reason(e));
            if (!(e instanceof ForensicsException)) {
                LOG.error("error in the recorder: {}", Futures.reason(e), e);
            }
            if (members.stream().allMatch(member -> member.agent.isPresent())) {
                group.observe(ObserveReason.RECORDER_ERROR);
                service.journal.warn("recording was interrupted: " + Futures.reason(e), "");
            } else if (!(e instanceof ForensicsException)) {
                service.journal.warn("while a process ended: " + Futures.reason(e), "");
            }
            return afterFailure;
        }
    }

    private long tend(RecordedGroup group, long nowNs) {
        if (group.life.state() instanceof GroupState.Merged) {
            return idleSleepNs();
        }
        group.stream.flushIfOld(nowNs);
        long restNs = Math.min(
                idleSleepNs(),
                group.isExact() ? Long.MAX_VALUE : guard(group, () -> group.watch(nowNs), IDLE_SLEEP_NS));
        if (guard(group, () -> remoteWrites.tend(group), false)) {
            return WAITING_SLEEP_NS;
        }
        CheckpointJob job = checkpoints.jobOf(group, nowNs).orElse(null);
        if (job == null) {
            boolean hasMoreToTidy =
                    guard(group, () -> group.activeMembers().stream().anyMatch(member -> member.pages.tidy()), false);
            return hasMoreToTidy ? 0 : restNs;
        }
        CheckpointJob.Need need = guard(group, job::advance, CheckpointJob.Need.THE_GROUP);
        return need == CheckpointJob.Need.MORE_TIME
                        || (need == CheckpointJob.Need.NOTHING && !group.life.isCheckpointing())
                ? 0
                : WAITING_SLEEP_NS;
    }

    RecorderStatus status() {
        service.ledger.advance(System.nanoTime(), service.groups.values());
        return StatusReader.read(service, schedule);
    }

    /** Agents that remain run on in a gap, and a later recorder can take them over. */
    @Override
    public void close() {
        try (service;
                admission;
                checkpoints) {
            execs.close();
            for (RecordedGroup group : service.allGroups()) {
                group.drain();
                group.flush(group.members);
                group.letRunFree();
            }
        }
    }
}
