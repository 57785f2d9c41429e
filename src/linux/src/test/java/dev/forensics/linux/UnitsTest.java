package dev.forensics.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
    @ParameterizedTest
    @CsvSource({
        "500ms, PT0.5S, 500ms",
        "1.5s, PT1.5S, 1.5s",
        "300s, PT5M, 5m",
        "5 min, PT5M, 5m",
        "1h 30m, PT90M, 1h30m",
        "30D, P30D, 30d",
        "0, PT0S, 0s"
    })
    void readsAndWritesDurations(String text, Duration meant, String shown) {
        assertThat(Units.parseDuration(text)).isEqualTo(meant);
        assertThat(Units.formatDuration(meant)).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource({"512, 512, 512 B", "2G, 2147483648, 2 GiB", "512 MB, 536870912, 512 MiB", "1.5KiB, 1536, 1.5 KiB"})
    void readsAndWritesSizes(String text, long meant, String shown) {
        assertThat(Units.parseBytes(text)).isEqualTo(meant);
        assertThat(Units.formatBytes(meant)).isEqualTo(shown);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "30", "-5s", "s", "5x", "1h30", "5s!", "999999999d"})
    void refusesBadDurations(String text) {
        assertThatThrownBy(() -> Units.parseDuration(text))
                .isInstanceOf(ForensicsException.class)
                .hasMessageStartingWith("'" + text + "' is ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1", "G", "2X", "1G1M", "9000P"})
    void refusesBadSizes(String text) {
        assertThatThrownBy(() -> Units.parseBytes(text)).isInstanceOf(ForensicsException.class);
    }

    @Test
    void readsCpuBaselines() {
        assertThat(Units.parseCpuBaseline("x86-64-v3")).isEqualTo(3);
        assertThat(Units.parseCpuBaseline("native")).isEqualTo(5);
        assertThatThrownBy(() -> Units.parseCpuBaseline("x86-64-v1")).hasMessageContaining("x86-64-v2");
    }
}
