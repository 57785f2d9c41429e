package dev.forensics.debug.travel;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class PositionTest {
    private static final RecordPosition LEG = new RecordPosition(1, 10);
    private static final Position START = LEG.start();

    @Test
    void movesOfOneKindMerge() {
        assertThat(START.then(new Move.Steps(2)).then(new Move.Steps(0)).then(new Move.Steps(3)))
                .isEqualTo(START.then(new Move.Steps(5)));
        assertThat(START.then(new Move.Visits(0x40, 2)).then(new Move.Visits(0x40, 3)))
                .isEqualTo(START.then(new Move.Visits(0x40, 5)));
        assertThat(START.then(new Move.Visits(0x40, 2)).then(new Move.Visits(0x50, 3)).moves)
                .hasSize(2);
    }

    @Test
    void theEndOfALegIsTheSameByEveryWay() {
        Position inside = START.then(new Move.Steps(2));

        assertThat(inside.then(new Move.End())).isEqualTo(LEG.end());
        assertThat(LEG.end().movesFrom(inside)).contains(List.of(new Move.End()));
        assertThat(inside.movesFrom(LEG.end())).isEmpty();
    }

    @Test
    void theRestOfTheWayIsKnownOnlyFromABeginningOfIt() {
        Position target = START.then(new Move.Visits(0x40, 5)).then(new Move.Steps(2));

        assertThat(target.movesFrom(START.then(new Move.Visits(0x40, 3))))
                .contains(List.of(new Move.Visits(0x40, 2), new Move.Steps(2)));
        assertThat(target.movesFrom(START.then(new Move.Visits(0x40, 6)))).isEmpty();
        assertThat(target.movesFrom(START.then(new Move.Visits(0x50, 1)))).isEmpty();
    }

    @Test
    void aSnapshotServesOnlyWhatComesAfterIt() {
        assertThat(Snapshots.leadsTo(new RecordPosition(0, 99).end(), START)).isTrue();
        assertThat(Snapshots.leadsTo(LEG.plus(1).start(), LEG.end())).isFalse();
        assertThat(Snapshots.isNearer(START.then(new Move.Steps(1)), START)).isTrue();
        assertThat(Snapshots.isNearer(START, START)).isFalse();
    }
}
