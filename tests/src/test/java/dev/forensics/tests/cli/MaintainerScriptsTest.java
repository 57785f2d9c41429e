package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The package's scripts, with stand-ins for the commands that would change this machine. */
class MaintainerScriptsTest {
    @ParameterizedTest
    @CsvSource({
        "configure, true",
        "abort-upgrade, true",
        "abort-remove, true",
        "abort-deconfigure, true",
        "triggered, false"
    })
    void postinstUndoesWhatPrermDid(String action, boolean starts, @TempDir Path directory) throws Exception {
        Files.writeString(
                directory.resolve("postinst"),
                Files.readString(BashSession.HOME.resolve("packaging/deb/postinst"))
                        .replace("/run/systemd/system", ".")
                        .replace("/usr/lib/forensics/bin/lib/", ""));
        String calls = new BashSession(directory)
                .run("for name in share-classes systemctl deb-systemd-{helper,invoke}; do cp /bin/true $name; done;"
                        + " PATH=. /bin/sh -x postinst " + action)
                .succeeded()
                .err();
        assertThat(calls.contains("+ deb-systemd-invoke restart forensicsd.service"))
                .isEqualTo(starts);
        assertThat(calls.contains("+ share-classes")).isEqualTo(starts);
    }
}
