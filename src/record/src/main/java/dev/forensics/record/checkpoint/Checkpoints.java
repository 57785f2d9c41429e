package dev.forensics.record.checkpoint;

import dev.forensics.agent.Abi;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.checkpoint.CheckpointPolicy.Decision;
import dev.forensics.record.checkpoint.CheckpointPolicy.Fact;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedService;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The checkpoints that a service's groups have under way. */
public final class Checkpoints implements AutoCloseable {
    private final RecordedService service;
    private final Map<RecordedGroup, CheckpointJob> jobs = new HashMap<>();

    public Checkpoints(RecordedService service) {
        this.service = service;
    }

    /** Forgets the jobs that their groups have ended, as by a gap or by being removed. */
    public void dropEnded() {
        List.copyOf(jobs.keySet()).forEach(this::dropIfEnded);
    }

    private void dropIfEnded(RecordedGroup group) {
        CheckpointJob job = jobs.get(group);
        if (job != null && !group.life.isCheckpointing()) {
            if (job.outlastsInterruptions()) {
                group.life.beginCheckpoint();
            } else {
                jobs.remove(group);
                job.close();
            }
        }
    }

    @Override
    public void close() {
        jobs.values().forEach(CheckpointJob::close);
        jobs.clear();
    }

    /** The group's job, which begins now if one is needed. */
    public Optional<CheckpointJob> jobOf(RecordedGroup group, long nowNs) {
        dropIfEnded(group);
        if (!group.life.isCheckpointing() && !group.activeMembers().isEmpty()) {
            follow(CheckpointPolicy.decide(group.life, fact -> holds(fact, group, nowNs), nowNs), group);
        }
        return Optional.ofNullable(jobs.get(group));
    }

    private void follow(Decision decision, RecordedGroup group) {
        if (decision == Decision.BEGIN) {
            group.life.beginCheckpoint();
            jobs.put(group, new CheckpointJob(service, group));
        } else if (decision == Decision.GIVE_UP) {
            group.declareGap(GapCause.STORAGE);
        }
    }

    private boolean holds(Fact fact, RecordedGroup group, long nowNs) {
        return switch (fact) {
            case DUE ->
                group.slot.isRecorderWanted()
                        || (group.stream.segment() < service.journal.segment() && !group.mode.mayReturnShortly(nowNs));
            case GATHERING -> group.slot.state() == Abi.GROUP_GATHERING;
            case AWAITED -> group.members.stream().anyMatch(member -> member.parkedRequest != null);
            case LEAVING -> group.members.stream().anyMatch(member -> member.leavesBecause != null);
            case READY_FOR_EXACTNESS -> group.mode.wantsExactness(nowNs);
            case SUSPENDED -> nowNs - service.suspendedUntilNs < 0;
            case MORE_ATTACHES_COMING -> service.attachesUnderWay.get() > 0;
            case MEMBER_NOT_INTRODUCED -> group.members.stream().anyMatch(member -> !member.isIntroduced);
        };
    }
}
