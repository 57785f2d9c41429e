package dev.forensics.daemon.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.daemon.incident.CrashOutcome;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class UnstoredCrashTest {
    private static final long SECOND = 1_000_000_000;
    private static final Duration WINDOW = Duration.ofSeconds(60);

    private final UnstoredCrash unstored = new UnstoredCrash();

    @BeforeEach
    void failASeal() {
        unstored.note(Trigger.LOST, new CrashOutcome(false, writer -> false), 0);
    }

    @Test
    void aStoredCrashEndsItAndOneOverTheRateLimitDoesNot() {
        unstored.note(Trigger.LOST, new CrashOutcome(false, null), 0);
        assertThat(unstored.held()).isPresent();
        unstored.note(Trigger.LOST, new CrashOutcome(true, null), 0);
        unstored.note(Trigger.LOST, new CrashOutcome(false, null), 0);
        assertThat(unstored.held()).isEmpty();
    }

    @Test
    void onlyAWholeWindowOfRunningPushesItOut() {
        unstored.noteRunning(true, WINDOW, 0);
        unstored.noteRunning(false, WINDOW, SECOND);
        unstored.noteRunning(true, WINDOW, 100 * SECOND);
        unstored.noteRunning(true, WINDOW, 160 * SECOND);
        assertThat(unstored.held()).isPresent();
        unstored.noteRunning(true, WINDOW, 161 * SECOND);
        assertThat(unstored.held()).isEmpty();
    }

    @Test
    void triesGrowRarer() {
        assertThat(LongStream.range(0, 60).filter(second -> unstored.takeTurn(second * SECOND)))
                .containsExactly(0L, 5L, 15L, 35L);
    }
}
