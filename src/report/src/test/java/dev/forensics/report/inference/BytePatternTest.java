package dev.forensics.report.inference;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BytePatternTest {
    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.ISO_8859_1);
    }

    private static Optional<Integer> offset(BytePattern pattern, String input) {
        return pattern.in(ByteBuffer.wrap(bytes(input))).map(BytePattern.Match::offset);
    }

    @Test
    void theBytesAroundAValueSayWhichOfItsOccurrencesItIs() {
        BytePattern pattern = new BytePattern(bytes("name=AAAAAAAAAAAA"), 7, 8);
        assertThat(offset(pattern, "AAAAAAAAAAAAAAAA&name=AAAAAAAAAAAA")).contains(24);
        assertThat(pattern.in(ByteBuffer.wrap(bytes("A".repeat(30)))))
                .hasValueSatisfying(match -> assertThat(match.hasEqual()).isTrue());
    }

    @Test
    void theEndOfAStringMatchesWithoutItsZeros() {
        assertThat(offset(new BytePattern(bytes("a long name\0\0\0\0\0"), 8, 8), "SET a long name\r\n"))
                .contains(12);
    }

    @Test
    void fourBinaryBytesTellAndFourLettersDoNot() {
        assertThat(offset(BytePattern.of(0xdeadbeefL), "\1\2\u00ef\u00be\u00ad\u00de"))
                .contains(2);
        assertThat(offset(BytePattern.of(0x54534f50), "POST / HTTP/1.1")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1, -1, 0x18, 0x0a0d, 0xffffffffL, -4096, 0x2020202020202020L})
    void aCommonValueMatchesNothingWhateverSurroundsIt(long value) {
        byte[] memory = ByteBuffer.allocate(24)
                .put(bytes("unusual!"))
                .putLong(Long.reverseBytes(value))
                .put(bytes("context?"))
                .array();
        assertThat(new BytePattern(memory, 8, 8).in(ByteBuffer.wrap(memory))).isEmpty();
        assertThat(BytePattern.isRare(value)).isFalse();
    }
}
