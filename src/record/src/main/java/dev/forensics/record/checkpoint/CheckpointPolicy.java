package dev.forensics.record.checkpoint;

import dev.forensics.record.group.GroupLife;
import dev.forensics.record.group.GroupState;
import java.util.function.Predicate;

/** Whether a group should begin a checkpoint now. */
final class CheckpointPolicy {
    private static final long INTRODUCTION_NS = 1_000_000_000;

    enum Decision {
        WAIT,
        BEGIN,
        /** It would need one to start, but none can be taken, so a gap must begin. */
        GIVE_UP
    }

    /** What holds for a group just now, apart from its state. */
    enum Fact {
        /** An agent has asked, or a new segment has begun. */
        DUE,
        /** Its threads stand still until there is one. */
        GATHERING,
        /** A member waits for it in order to end or to leave. */
        AWAITED,
        /** A member is to be detached, and does not know yet. */
        LEAVING,
        /** It is observed, and could be exact. */
        READY_FOR_EXACTNESS,
        SUSPENDED,
        MORE_ATTACHES_COMING,
        MEMBER_NOT_INTRODUCED
    }

    private CheckpointPolicy() {}

    static Decision decide(GroupLife life, Predicate<Fact> holds, long nowNs) {
        if (life.state() instanceof GroupState.Merged) {
            return Decision.WAIT;
        }
        if (life.isExact()) {
            return beginIf(life.isCheckpointRequired() || holds.test(Fact.DUE));
        }
        boolean isUrgent = holds.test(Fact.AWAITED) || holds.test(Fact.LEAVING);
        if (!isUrgent && life.state() instanceof GroupState.Attaching attaching && isEarly(attaching, holds, nowNs)) {
            return Decision.WAIT;
        }
        if (!isUrgent && holds.test(Fact.SUSPENDED)) {
            return life.isAttaching() || holds.test(Fact.GATHERING) ? Decision.GIVE_UP : Decision.WAIT;
        }
        if (holds.test(Fact.AWAITED) || holds.test(Fact.GATHERING)) {
            return Decision.BEGIN;
        }
        return beginIf(life.mayAttemptCheckpoint(nowNs)
                && (!life.isObserved()
                        || isUrgent
                        || life.isCheckpointRequired()
                        || holds.test(Fact.DUE)
                        || holds.test(Fact.READY_FOR_EXACTNESS)));
    }

    /** A checkpoint begins with slow work, for which a process that has yet to introduce itself would have to wait. */
    private static boolean isEarly(GroupState.Attaching attaching, Predicate<Fact> holds, long nowNs) {
        return holds.test(Fact.MORE_ATTACHES_COMING)
                || (nowNs - attaching.sinceNs() < INTRODUCTION_NS && holds.test(Fact.MEMBER_NOT_INTRODUCED));
    }

    private static Decision beginIf(boolean condition) {
        return condition ? Decision.BEGIN : Decision.WAIT;
    }
}
