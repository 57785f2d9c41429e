package dev.forensics.trace.syscall;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class SyscallPageTest {
    @Test
    void thePageMatchesTheTable() throws IOException {
        Path page = Path.of(System.getProperty("forensics.home"), "docs", "syscalls.md");
        if (Boolean.getBoolean("forensics.regenerate")) {
            Files.writeString(page, SyscallPage.render());
        }
        assertThat(Files.readString(page))
                .withFailMessage("docs/syscalls.md is stale. Regenerate it with: %s", SyscallPage.REGENERATE)
                .isEqualTo(SyscallPage.render());
    }
}
