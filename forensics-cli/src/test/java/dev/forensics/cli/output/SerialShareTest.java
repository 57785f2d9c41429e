package dev.forensics.cli.output;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SerialShareTest {
    @Test
    void theCoresAreTheInverseOfTheShare() {
        assertThat(SerialShare.allowedCores(0.03)).isEqualTo(33.3);
        assertThat(SerialShare.describe(0.03)).isEqualTo("3%, which allows about 33 cores");
        assertThat(SerialShare.describe(0.4)).isEqualTo("40%, which allows about 2.5 cores");
        assertThat(SerialShare.describe(1)).isEqualTo("100%, which allows one core");
    }

    @Test
    void aShareOfZeroHasNoInverse() {
        assertThat(SerialShare.allowedCores(0)).isNull();
        assertThat(SerialShare.describe(0)).isEqualTo("0%, which sets no limit on cores");
    }
}
