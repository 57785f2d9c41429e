package dev.forensics.replay.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TurnTrackerTest {
    private final TurnTracker turn = new TurnTracker();

    /** Numbers below 64 take one byte. */
    private static EventCursor event(int... numbers) {
        byte[] bytes = new byte[numbers.length];
        IntStream.range(0, bytes.length).forEach(at -> bytes[at] = (byte) numbers[at]);
        EventCursor cursor = new EventCursor();
        assertThat(cursor.read(bytes, 0)).isTrue();
        return cursor;
    }

    private static EventCursor time(int microseconds) {
        return event(EventTag.TIME, (microseconds << 1) ^ (microseconds >> 31));
    }

    @Test
    void aTurnLastsFromOneSwitchToTheNext() {
        assertThat(turn.threadOf(7)).isEqualTo(TurnTracker.NOBODY);

        assertThat(turn.follow(event(EventTag.SWITCH, 7, 41))).isTrue();
        assertThat(turn.follow(event(EventTag.REACH))).isFalse();
        assertThat(turn.follow(time(5))).isFalse();
        assertThat(turn.threadOf(7)).isEqualTo(41);

        turn.follow(event(EventTag.SWITCH, 8, 42));
        assertThat(turn.process()).isEqualTo(8);
        assertThat(turn.thread()).isEqualTo(42);
        assertThat(turn.threadOf(7)).isEqualTo(TurnTracker.NOBODY);
    }

    @Test
    void timesAddUpWithoutTheProgramsClockReads() {
        turn.follow(time(30));
        turn.follow(event(EventTag.CLOCK, 0, 50));
        turn.follow(time(-4));

        assertThat(turn.timeNs()).isEqualTo(26_000);
    }

    @Test
    void aCheckpointRestartsTheTimeAndKeepsTheTurn() {
        turn.follow(event(EventTag.SWITCH, 7, 41));
        turn.follow(time(30));
        turn.passCheckpoint();
        turn.follow(time(31));

        assertThat(turn.timeNs()).isEqualTo(31_000);
        assertThat(turn.threadOf(7)).isEqualTo(41);
    }

    @Test
    void aCopyGoesOnByItself() {
        turn.switchTo(7, 41);
        turn.follow(time(30));
        TurnTracker copy = turn.copy();
        assertThat(copy.threadOf(7)).isEqualTo(41);

        copy.follow(time(1));
        copy.follow(event(EventTag.SWITCH, 8, 42));

        assertThat(copy.timeNs()).isEqualTo(31_000);
        assertThat(turn.timeNs()).isEqualTo(30_000);
        assertThat(turn.threadOf(7)).isEqualTo(41);
    }
}
