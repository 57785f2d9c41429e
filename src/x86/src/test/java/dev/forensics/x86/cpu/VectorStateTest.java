package dev.forensics.x86.cpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class VectorStateTest {
    private static final List<Integer> OFFSETS = List.of(0, 0, 576, 0, 0, 0, 0, 0);
    private static final int SSE = 2;
    private static final int AVX = 4;

    private static byte[] imageWithZeroMxcsr(int usedComponents) {
        byte[] image = new byte[832];
        image[512] = (byte) usedComponents;
        return image;
    }

    @Test
    void anExpandedImageWithoutSseHasTheDefaultMxcsr() {
        assertThat(VectorState.fromExpandedXsave(imageWithZeroMxcsr(AVX), OFFSETS)
                        .word(VectorState.MXCSR_AT))
                .isEqualTo(0x1f80);
    }

    @Test
    void anyOtherImageHasItsOwn() {
        assertThat(VectorState.fromExpandedXsave(imageWithZeroMxcsr(SSE | AVX), OFFSETS)
                        .word(VectorState.MXCSR_AT))
                .isZero();
        assertThat(VectorState.fromXsave(imageWithZeroMxcsr(AVX), OFFSETS).word(VectorState.MXCSR_AT))
                .isZero();
    }
}
