package dev.forensics.record.group;

import dev.forensics.agent.Abi;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.record.ring.Journal;
import java.util.Optional;

/** Whether a group should be exact from its next checkpoint on. Its agents decide when it stops being so. */
public final class ModeChoice {
    /** Each look takes a core from the service for a moment, so only a return that is near gets frequent ones. */
    private static final long SAMPLING_NS = 10_000_000;

    private static final long RETURN_LEAD_NS = 200_000_000;
    private static final long BURST_NS = 600_000_000;
    private static final double BUSY_CORES = 0.9;

    private final RecordingOptions options;
    private final Journal journal;
    private final RecordedGroup group;
    private final Contention contention = new Contention();
    private long observedSinceNs = System.nanoTime() - BURST_NS;

    ModeChoice(RecordedService service, RecordedGroup group) {
        this.options = service.options;
        this.journal = service.journal;
        this.group = group;
    }

    void beginObserving() {
        contention.forget();
        observedSinceNs = System.nanoTime();
    }

    /** Whether a periodic checkpoint had better wait for a return, which would otherwise copy the same pages after it. */
    public boolean mayReturnShortly(long nowNs) {
        return options.mode() == RecordingMode.AUTO
                && group.life.isObserved()
                && nowNs - observedSinceNs < BURST_NS
                && lastingReason().isEmpty()
                && isReturnNear(nowNs);
    }

    private boolean isReturnDue(long nowNs) {
        return group.life.returns.isDue(nowNs, group.stream.segment() < journal.segment());
    }

    private boolean isReturnNear(long nowNs) {
        return isReturnDue(nowNs + RETURN_LEAD_NS) && !contention.isPlainlyParallel();
    }

    /** Returns how soon it wants another look. */
    long watch(long nowNs) {
        if (lastingReason().isPresent()) {
            return Long.MAX_VALUE;
        }
        if (options.mode() == RecordingMode.AUTO && group.slot.state() == Abi.GROUP_OBSERVED) {
            contention.sample(nowNs, group.activeMembers());
            if (contention.takeEasing()) {
                group.life.returns.noteEasing(nowNs);
            }
        }
        return isReturnNear(nowNs) ? SAMPLING_NS : ObservedDrain.BUSY_INTERVAL_NS;
    }

    public void noteBlurredCopy(long bytes, long nowNs) {
        if (contention.usesMoreThan(BUSY_CORES)) {
            group.life.returns.noteBusyCopy(bytes, nowNs);
        }
    }

    public boolean wantsExactness(long nowNs) {
        if (lastingReason().isPresent() || group.isExact()) {
            return lastingReason().isEmpty();
        }
        if (group.members.stream()
                .anyMatch(member -> member.isEndingObserved() || (member.stateAtEnd != null && member.isActive()))) {
            return false;
        }
        // Well within the budget, since threads that take turns overlap for longer than those that run free.
        double share = options.tokenWaitBudget() / 2;
        boolean isForced = options.mode() == RecordingMode.EXACT;
        boolean isReady = group.life.isObserved()
                ? isReturnDue(nowNs) && (isForced || contention.hasStayedWithin(share))
                : isForced || !contention.exceeds(share);
        return isReady && obstacle().isEmpty();
    }

    /** What rules exactness out, whatever it would cost. */
    Optional<ObserveReason> obstacle() {
        return lastingReason()
                .or(() -> usesGs() ? Optional.of(ObserveReason.UNSUPPORTED) : Optional.empty())
                .or(() -> usesAsynchronousIo() ? Optional.of(ObserveReason.ASYNCHRONOUS_IO) : Optional.empty())
                .or(group.outside::obstacle);
    }

    private boolean usesGs() {
        return group.activeMembers().stream().anyMatch(member -> member.agent.local(Abi.LOCAL_AT_HAS_PROGRAM_GS) != 0);
    }

    /** Why it cannot be exact for as long as it has these members. */
    private Optional<ObserveReason> lastingReason() {
        return options.mode() == RecordingMode.OBSERVE
                ? Optional.of(ObserveReason.CONFIGURED)
                : group.activeMembers().stream()
                        .flatMap(member -> member.onlyObserved.stream())
                        .findFirst();
    }

    private boolean usesAsynchronousIo() {
        return group.activeMembers().stream()
                .anyMatch(member -> member.agent.local(Abi.LOCAL_AT_ASYNCHRONOUS_USERS) != 0);
    }
}
