package dev.forensics.record;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.change.RemoteWrites;
import dev.forensics.record.checkpoint.CheckpointJob;
import dev.forensics.record.checkpoint.SegmentSchedule;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.process.ArenaDamage;
import dev.forensics.record.process.Execs;
import dev.forensics.record.process.ForkDiscovery;
import dev.forensics.record.process.Reaper;
import dev.forensics.record.process.UnseenExecs;
import dev.forensics.record.request.Requests;
import dev.forensics.record.ring.Futures;
import dev.forensics.trace.manifest.Manifest.Gap;
import dev.forensics.trace.store.RingUsage;
import dev.forensics.trace.syscall.SyscallTable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** One turn of a service's thread: new processes, their requests, ends, events, checkpoints. */
final class RecorderLoop implements AutoCloseable {
    private static final long IDLE_SLEEP_NS = 100_000_000;
    private static final long QUIET_SLEEP_NS = 500_000_000;
    private static final long WAITING_SLEEP_NS = 1_000_000;
    private static final long EXEC_SLEEP_NS = 50_000;
    private static final long INTRODUCTION_NS = 1_000_000_000;

    final RecordedService service;
    final Execs execs;
    final ForkDiscovery discovery;
    final Reaper reaper;
    final SegmentSchedule schedule;
    final ArenaDamage damage;

    private final RemoteWrites remoteWrites;
    private final Requests requests;
    private final UnseenExecs strays;
    private int unlistedProcesses;
    private boolean isOccupied;

    RecorderLoop(RecordedService service) {
        this.service = service;
        this.execs = new Execs(service);
        this.discovery = new ForkDiscovery(service);
        this.reaper = new Reaper(service, execs);
        this.damage = new ArenaDamage(service, execs);
        this.strays = new UnseenExecs(service, execs);
        this.schedule = new SegmentSchedule(service);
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
        for (RecordedProcess process : service.allProcesses()) {
            Request request = process.mailbox.request();
            if (process.parkedRequest != null && !process.mailbox.isWaitingFor(process.parkedRequest)) {
                process.parkedRequest = null;
            }
            if (request != null && process.parkedRequest == null) {
                guard(process.group, () -> requests.serve(process, request));
            }
        }
    }

    private long advance(long nowNs) {
        strays.collect(nowNs);
        schedule.advance(nowNs);
        long sleepNs = execs.isUnderWay(nowNs)
                ? EXEC_SLEEP_NS
                : reaper.isAwaitingDeath() || !execs.isEmpty() ? WAITING_SLEEP_NS : idleSleepNs();
        service.drainAll();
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

    private long idleSleepNs() {
        return schedule.isQuiet() ? QUIET_SLEEP_NS : IDLE_SLEEP_NS;
    }

    /** A failure costs one group a gap, unless its process has simply died under the recorder's hands. */
    private void guard(RecordedGroup group, Runnable work) {
        // One that ends meanwhile is no longer active afterwards.
        List<RecordedProcess> members = group.activeMembers();
        try {
            work.run();
        } catch (RuntimeException e) {
            if (members.stream().allMatch(member -> member.agent.isPresent())) {
                group.declareGap(GapCause.RECORDER_ERROR);
                service.journal.warn("recording was interrupted: " + Futures.reason(e), "");
            } else if (!(e instanceof ForensicsException)) {
                service.journal.warn("while a process ended: " + Futures.reason(e), "");
            }
        }
    }

    /** False after a failure. */
    private boolean guardedTest(RecordedGroup group, BooleanSupplier work) {
        boolean[] result = {false};
        guard(group, () -> result[0] = work.getAsBoolean());
        return result[0];
    }

    private long tend(RecordedGroup group, long nowNs) {
        if (group.wasMerged) {
            return idleSleepNs();
        }
        group.stream.flushIfOld(nowNs);
        if (guardedTest(group, () -> remoteWrites.tend(group))) {
            return WAITING_SLEEP_NS;
        }
        if (group.job == null && needsCheckpoint(group, nowNs)) {
            group.job = new CheckpointJob(service, group);
        }
        CheckpointJob job = group.job;
        if (job == null) {
            if (guardedTest(group, () -> group.activeMembers().stream().anyMatch(member -> member.pages.tidy()))) {
                return 0;
            }
            return group.isLive ? idleSleepNs() : IDLE_SLEEP_NS / 10;
        }
        CheckpointJob.Need[] need = {CheckpointJob.Need.THE_GROUP};
        guard(group, () -> need[0] = job.advance());
        return need[0] == CheckpointJob.Need.MORE_TIME || (need[0] == CheckpointJob.Need.NOTHING && group.job == null)
                ? 0
                : WAITING_SLEEP_NS;
    }

    private boolean needsCheckpoint(RecordedGroup group, long nowNs) {
        if (group.activeMembers().isEmpty()) {
            return false;
        }
        if (group.isLive) {
            return group.checkpointReason != null
                    || group.slot.isRecorderWanted()
                    || group.stream.segment() < service.journal.segment();
        }
        boolean isLeaving = group.members.stream().anyMatch(member -> member.leavesBecause != null);
        boolean isAwaited = group.members.stream().anyMatch(member -> member.parkedRequest != null);
        boolean isSuspended = nowNs - service.suspendedUntilNs < 0 && !isLeaving && !isAwaited;
        if (group.isBeingAttached && !isLeaving && !isAwaited && isStillAttaching(group, nowNs)) {
            return false;
        }
        if (isSuspended && (group.isBeingAttached || group.slot.state() == Abi.GROUP_GATHERING)) {
            group.declareGap(service.journal.writer().failure() == null ? GapCause.TOKEN_BUDGET : GapCause.STORAGE);
        }
        return !isSuspended
                && (isAwaited || nowNs - group.nextAttemptNs >= 0 || group.slot.state() == Abi.GROUP_GATHERING);
    }

    /** A checkpoint begins with slow work, for which a process that has yet to introduce itself would have to wait. */
    private boolean isStillAttaching(RecordedGroup group, long nowNs) {
        return service.attachesUnderWay.get() > 0
                || (nowNs - group.nextAttemptNs < INTRODUCTION_NS
                        && group.members.stream().anyMatch(member -> !member.isIntroduced));
    }

    RecorderStatus status() {
        long nowNs = System.nanoTime();
        Map<String, Long> unknownCalls = new TreeMap<>();
        for (int number = 0; number < Abi.COUNTED_CALLS; number++) {
            if (service.arena.unknownCalls(number) != 0) {
                unknownCalls.put(SyscallTable.name(number), service.arena.unknownCalls(number));
            }
        }
        Optional<Gap> gap = service.groups.values().stream()
                .filter(group -> !group.members.isEmpty())
                .map(RecordedGroup::gap)
                .filter(Objects::nonNull)
                .findFirst();
        RingUsage ring = service.journal.writer().usage();
        String problem = Optional.ofNullable(schedule.problem(nowNs))
                .or(() -> gap.map(open -> "in a gap: " + open.cause()))
                .orElse(ring.shortfall());
        return new RecorderStatus(
                service.processes.values().stream().map(process -> process.pid).toList(),
                gap.isPresent(),
                service.eventsOfEnded
                        + service.processes.values().stream()
                                .mapToLong(process -> process.slot.events() - process.eventsAtStart)
                                .sum(),
                service.trappedCallsOfEnded
                        + service.processes.values().stream()
                                .mapToLong(process -> process.slot.trappedCalls())
                                .sum(),
                service.eventBytes,
                service.checkpoints,
                service.gaps,
                unknownCalls,
                service.arena.tokenWaits(),
                service.arena.tokenWaitNs(),
                service.checkpoints == 0 || ring.firstSegmentStartNs() == 0 ? 0 : nowNs - ring.firstSegmentStartNs(),
                ring,
                problem);
    }

    /** Agents that remain run on in a gap, and a later recorder can take them over. */
    @Override
    public void close() {
        try (service) {
            service.arena.announceSilence();
            execs.close();
            for (RecordedGroup group : service.allGroups()) {
                group.drain();
                group.stream.flush();
                group.openGap();
            }
        }
    }
}
