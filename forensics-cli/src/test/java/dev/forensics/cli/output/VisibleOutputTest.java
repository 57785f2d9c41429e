package dev.forensics.cli.output;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class VisibleOutputTest {
    private final ByteArrayOutputStream terminal = new ByteArrayOutputStream();

    @Test
    void textSurvivesBeingSplitAnywhere() throws IOException {
        String text = "naïve\t日本語 $1 \\ 🙂\n";
        try (OutputStream visible = new VisibleOutput(terminal)) {
            for (byte single : text.getBytes(StandardCharsets.UTF_8)) {
                visible.write(single);
            }
        }
        assertThat(terminal.toString(StandardCharsets.UTF_8)).isEqualTo(text);
    }

    @Test
    void controlsAndStrayBytesAreSpelledOut() throws IOException {
        try (OutputStream visible = new VisibleOutput(terminal)) {
            visible.write(
                    new byte[] {0x1b, 'c', '\r', 'x', '\r', '\n', (byte) 0x9b, (byte) 0xc2, (byte) 0x9b, (byte) 0xe6});
        }
        assertThat(terminal.toString(StandardCharsets.UTF_8)).isEqualTo("\\x1bc\\rx\r\n\\x9b\\u009b\\xe6");
    }
}
