package dev.forensics.record.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.checkpoint.CheckpointPolicy.Decision;
import dev.forensics.record.checkpoint.CheckpointPolicy.Fact;
import dev.forensics.record.group.CheckpointReason;
import dev.forensics.record.group.GroupLife;
import dev.forensics.record.group.GroupState;
import dev.forensics.trace.manifest.Manifest.Gap;
import java.util.List;
import org.junit.jupiter.api.Test;

class CheckpointPolicyTest {
    private static final long SECOND_NS = 1_000_000_000;

    private static Decision decide(GroupLife life, long nowNs, Fact... facts) {
        return CheckpointPolicy.decide(life, List.of(facts)::contains, nowNs);
    }

    @Test
    void anExactGroupWaitsUntilOneIsDueOrRequired() {
        GroupLife life = new GroupLife(new GroupState.Exact(true), 0);
        assertThat(decide(life, 0)).isEqualTo(Decision.WAIT);
        assertThat(decide(life, 0, Fact.DUE)).isEqualTo(Decision.BEGIN);
        life.requireCheckpoint(CheckpointReason.FINAL);
        assertThat(decide(life, 0)).isEqualTo(Decision.BEGIN);
    }

    @Test
    void anAttachWaitsForTheOthersAndBrieflyForAnIntroduction() {
        GroupLife life = new GroupLife(new GroupState.Attaching(0), 0);
        assertThat(decide(life, 0)).isEqualTo(Decision.BEGIN);
        assertThat(decide(life, 9 * SECOND_NS, Fact.MORE_ATTACHES_COMING)).isEqualTo(Decision.WAIT);
        assertThat(decide(life, 0, Fact.MEMBER_NOT_INTRODUCED)).isEqualTo(Decision.WAIT);
        assertThat(decide(life, SECOND_NS, Fact.MEMBER_NOT_INTRODUCED)).isEqualTo(Decision.BEGIN);
        assertThat(decide(life, 0, Fact.MORE_ATTACHES_COMING, Fact.AWAITED)).isEqualTo(Decision.BEGIN);
    }

    @Test
    void aGapLastsItsTimeUnlessACrashWaits() {
        GroupLife life = new GroupLife(new GroupState.Exact(true), 0);
        life.interrupt(new Gap(1, List.of(), "storage", 0, 0));
        assertThat(decide(life, 0)).isEqualTo(Decision.WAIT);
        assertThat(decide(life, SECOND_NS)).isEqualTo(Decision.BEGIN);
        assertThat(decide(life, SECOND_NS, Fact.SUSPENDED)).isEqualTo(Decision.WAIT);
        assertThat(decide(life, SECOND_NS, Fact.SUSPENDED, Fact.LEAVING)).isEqualTo(Decision.BEGIN);
        assertThat(decide(life, 0, Fact.SUSPENDED, Fact.AWAITED)).isEqualTo(Decision.BEGIN);
    }

    @Test
    void anObservedGroupTakesOneWhenItIsDueOrCanReturn() {
        GroupLife life = new GroupLife(new GroupState.Exact(true), 0);
        life.observe(ObserveReason.TOKEN_BUDGET, 0);
        assertThat(decide(life, SECOND_NS)).isEqualTo(Decision.WAIT);
        assertThat(decide(life, SECOND_NS, Fact.DUE)).isEqualTo(Decision.BEGIN);
        assertThat(decide(life, SECOND_NS, Fact.READY_FOR_EXACTNESS)).isEqualTo(Decision.BEGIN);
        assertThat(decide(life, 0, Fact.AWAITED)).isEqualTo(Decision.BEGIN);
    }

    @Test
    void aSuspendedServiceLeavesNoNewGroupWaiting() {
        assertThat(decide(new GroupLife(new GroupState.Starting(), 0), 0, Fact.SUSPENDED, Fact.GATHERING))
                .isEqualTo(Decision.GIVE_UP);
        assertThat(decide(new GroupLife(new GroupState.Attaching(0), 0), 0, Fact.SUSPENDED))
                .isEqualTo(Decision.GIVE_UP);
    }

    @Test
    void aMergedGroupTakesNone() {
        assertThat(decide(new GroupLife(new GroupState.Merged(0), 0), 0, Fact.values()))
                .isEqualTo(Decision.WAIT);
    }
}
