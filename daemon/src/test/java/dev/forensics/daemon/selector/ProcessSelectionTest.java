package dev.forensics.daemon.selector;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessSelectionTest {
    @Test
    void aUnitCountsOnlyBelowSlicesAndTheDaemonsOwnManager() {
        String userUnit = "/user.slice/user-1000.slice/user@1000.service/app.slice/db.service";
        assertThat(ProcessSelection.isInUnit("/system.slice/db.service/worker", "db.service", 0))
                .isTrue();
        assertThat(ProcessSelection.isInUnit("/system.slice/mydb.service", "db.service", 0))
                .isFalse();
        assertThat(ProcessSelection.isInUnit("/system.slice/docker-1.scope/system.slice/db.service", "db.service", 0))
                .isFalse();
        assertThat(ProcessSelection.isInUnit(userUnit, "db.service", 0)).isFalse();
        assertThat(ProcessSelection.isInUnit(userUnit, "db.service", 1000)).isTrue();
    }

    @Test
    void aCgroupHoldsThoseBelowIt() {
        assertThat(ProcessSelection.isInCgroup("/jobs/a/b", "/jobs/a")).isTrue();
        assertThat(ProcessSelection.isInCgroup("/jobs/ab", "/jobs/a")).isFalse();
    }

    @Test
    void aPidFileCountsUnlessItIsStaleOrALink(@TempDir Path directory) throws IOException {
        Process process = new ProcessBuilder("sleep", "30").start();
        try {
            int pid = (int) process.pid();
            Path file = Files.writeString(directory.resolve("pid"), pid + "\n/other/lines\n");
            Path link = Files.createSymbolicLink(directory.resolve("link"), file);
            assertThat(ProcessSelection.matches(
                            new ProcessSelector(ProcessSelector.Kind.PID_FILE, file.toString()), pid))
                    .isTrue();
            assertThat(ProcessSelection.matches(
                            new ProcessSelector(ProcessSelector.Kind.PID_FILE, link.toString()), pid))
                    .isFalse();
            Files.setLastModifiedTime(file, FileTime.from(Instant.now().minusSeconds(600)));
            assertThat(ProcessSelection.matches(
                            new ProcessSelector(ProcessSelector.Kind.PID_FILE, file.toString()), pid))
                    .isFalse();
        } finally {
            process.destroyForcibly();
        }
    }
}
