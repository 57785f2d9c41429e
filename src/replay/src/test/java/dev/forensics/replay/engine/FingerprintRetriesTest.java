package dev.forensics.replay.engine;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FingerprintRetriesTest {
    private final FingerprintRetries retries = new FingerprintRetries();

    @Test
    void onlyTheLastUncertainMatchIsBlamed() {
        retries.noteUncertainMatch(3);
        retries.noteUncertainMatch(9);

        assertThat(retries.tryAnother()).isTrue();
        assertThat(retries.matchesToSkip(3)).isZero();
        assertThat(retries.matchesToSkip(9)).isOne();
    }

    @Test
    void aDivergenceBeforeAnyUncertainMatchIsFinal() {
        assertThat(retries.tryAnother()).isFalse();
        retries.noteUncertainMatch(0);
        assertThat(retries.tryAnother()).isTrue();
        assertThat(retries.tryAnother()).isFalse();
    }

    @Test
    void eachStretchHasEightRetries() {
        for (int stretch = 0; stretch < 2; stretch++) {
            retries.reset();
            for (int attempt = 0; attempt <= 8; attempt++) {
                assertThat(retries.matchesToSkip(5)).isEqualTo(attempt);
                retries.noteUncertainMatch(5);
                assertThat(retries.tryAnother()).isEqualTo(attempt < 8);
            }
        }
    }
}
