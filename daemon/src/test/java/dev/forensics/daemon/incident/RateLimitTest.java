package dev.forensics.daemon.incident;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.daemon.config.IncidentPolicy;
import dev.forensics.store.age.Recipients;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RateLimitTest {
    private static final IncidentPolicy POLICY = new IncidentPolicy(
            1, Duration.ZERO, null, Duration.ofSeconds(60), 2, 3, List.of(), Duration.ZERO, Recipients.NONE, null);

    private final RateLimit limit = new RateLimit();

    private boolean isStored(String source, String signature, int second) {
        limit.noteCrash(source, Instant.ofEpochSecond(second), POLICY);
        return limit.tryTake(source, signature, Instant.ofEpochSecond(second), POLICY);
    }

    @Test
    void limitsApplyPerSignatureAndPerServiceWithinThePeriod() {
        assertThat(List.of(isStored("a", "x", 0), isStored("a", "x", 1), isStored("a", "x", 2)))
                .containsExactly(true, true, false);
        assertThat(List.of(isStored("a", "y", 3), isStored("a", "z", 4), isStored("b", "x", 5)))
                .containsExactly(true, false, true);
        assertThat(isStored("a", "x", 60)).isTrue();
    }

    @Test
    void aSeriesLastsAsLongAsItsCrashesAreClose() {
        assertThat(IntStream.of(0, 50, 100, 200)
                        .mapToObj(second -> limit.noteCrash("a", Instant.ofEpochSecond(second), POLICY)))
                .containsExactly(false, true, true, false);
    }
}
