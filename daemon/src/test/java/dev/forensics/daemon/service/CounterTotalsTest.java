package dev.forensics.daemon.service;

import static dev.forensics.record.api.ObserveReason.CONFIGURED;
import static dev.forensics.record.api.ObserveReason.TOKEN_BUDGET;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.trace.ring.RingUsage;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CounterTotalsTest {
    private static RecorderStatus with(ModeStatus modes) {
        return new RecorderStatus(
                List.of(1), false, 0, 0, 0, 0, 0, Map.of(), List.of(), 0, 0, modes, RingUsage.EMPTY, null);
    }

    @Test
    void theModesCountersAddUpAndTheirGaugesAreThoseOfNow() {
        ModeStatus before = new ModeStatus(1, 2, 0.5, 0.25, 1, 1, 2, 3, 4, 5, 7, Map.of(TOKEN_BUDGET, 6L));
        ModeStatus now =
                new ModeStatus(0, 1, 0.1, 0, 0.5, 10, 20, 30, 40, 50, 70, Map.of(TOKEN_BUDGET, 60L, CONFIGURED, 1L));

        assertThat(CounterTotals.add(with(before), with(now)).modes())
                .isEqualTo(new ModeStatus(
                        0, 1, 0.1, 0, 0.5, 11, 22, 33, 44, 55, 77, Map.of(TOKEN_BUDGET, 66L, CONFIGURED, 1L)));
    }
}
