package dev.forensics.linux;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SafeTextTest {
    @Test
    void spellsOutWhatATerminalWouldObey() {
        String text = "a\033[2J\n" + Character.toString(0x9b) + Character.toString(0x202e);
        assertThat(SafeText.escape(text)).isEqualTo("a\\x1b[2J\\n\\u009b\\u202e");
    }

    @Test
    void leavesOrdinaryTextAlone() {
        assertThat(SafeText.escape("naïve 日本語 🙂 C:\\dir")).isEqualTo("naïve 日本語 🙂 C:\\dir");
    }
}
