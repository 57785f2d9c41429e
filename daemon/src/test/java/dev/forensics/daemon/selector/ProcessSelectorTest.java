package dev.forensics.daemon.selector;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessSelectorTest {
    @Test
    void aUnitCountsOnlyBelowSlicesAndTheDaemonsOwnManager() {
        String userUnit = "/user.slice/user-1000.slice/user@1000.service/app.slice/db.service";
        assertThat(UnitSelector.isInUnit("/system.slice/db.service/worker", "db.service", 0))
                .isTrue();
        assertThat(UnitSelector.isInUnit("/system.slice/mydb.service", "db.service", 0))
                .isFalse();
        assertThat(UnitSelector.isInUnit("/system.slice/docker-1.scope/system.slice/db.service", "db.service", 0))
                .isFalse();
        assertThat(UnitSelector.isInUnit(userUnit, "db.service", 0)).isFalse();
        assertThat(UnitSelector.isInUnit(userUnit, "db.service", 1000)).isTrue();
    }

    @Test
    void aCgroupHoldsThoseBelowIt() {
        assertThat(CgroupSelector.isInCgroup("/jobs/a/b", "/jobs/a")).isTrue();
        assertThat(CgroupSelector.isInCgroup("/jobs/ab", "/jobs/a")).isFalse();
    }

    @Test
    void aPidFileCountsUnlessItIsStaleOrALink(@TempDir Path directory) throws IOException {
        Process process = new ProcessBuilder("sleep", "30").start();
        try {
            int pid = (int) process.pid();
            Path file = Files.writeString(directory.resolve("pid"), pid + "\n/other/lines\n");
            Path link = Files.createSymbolicLink(directory.resolve("link"), file);
            assertThat(new PidFileSelector(file.toString()).matches(pid)).isTrue();
            assertThat(new PidFileSelector(link.toString()).matches(pid)).isFalse();
            Files.setLastModifiedTime(file, FileTime.from(Instant.now().minusSeconds(600)));
            assertThat(new PidFileSelector(file.toString()).matches(pid)).isFalse();
        } finally {
            process.destroyForcibly();
        }
    }
}
