package dev.forensics.daemon.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.daemon.selector.PidFileSelector;
import dev.forensics.daemon.selector.ProcessSelector;
import dev.forensics.linux.sys.Inotify;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WatchedPlacesTest {
    @TempDir
    Path directory;

    private final Inotify inotify = new Inotify();
    private final WatchedPlaces places = new WatchedPlaces(inotify);

    @AfterEach
    void close() {
        inotify.close();
    }

    private ProcessSelector watch(String file) {
        ProcessSelector selector = new PidFileSelector(directory.resolve(file).toString());
        places.watchOnly(Set.of(selector));
        return selector;
    }

    private Path write(String file) throws IOException {
        Files.createDirectories(directory.resolve(file).getParent());
        return Files.writeString(directory.resolve(file), "1");
    }

    /** Also that the file which has the name now is the watched one. */
    private void assertFollowed(ProcessSelector selector, String file) throws IOException {
        assertThat(places.takeHints()).containsExactly(selector);
        assertThat(places.takeHints()).isEmpty();
        write(file);
        assertThat(places.takeHints()).containsExactly(selector);
    }

    @Test
    void theNeighboursOfAFileWakeNobodyOnceItExists() throws IOException {
        ProcessSelector selector = watch("run/pid");
        write("run/pid");
        assertFollowed(selector, "run/pid");

        write("run/other");
        write("other");
        assertThat(inotify.descriptor().awaitReadable(0)).isFalse();
    }

    @Test
    void aFileIsReplacedWhileItIsOpen() throws IOException {
        try (InputStream old = Files.newInputStream(write("pid"))) {
            ProcessSelector selector = watch("pid");
            Files.move(write("next"), directory.resolve("pid"), StandardCopyOption.ATOMIC_MOVE);
            assertFollowed(selector, "pid");
            assertThat(old).hasContent("1");
        }
    }

    @Test
    void aDirectoryOnTheWayIsReplaced() throws IOException {
        write("app/run/pid");
        write("next/run/pid");
        ProcessSelector selector = watch("app/run/pid");
        Files.move(directory.resolve("app"), directory.resolve("old"));
        Files.move(directory.resolve("next"), directory.resolve("app"));
        assertFollowed(selector, "app/run/pid");
    }

    @Test
    void aLinkOnTheWayIsTurned() throws IOException {
        Path current = Files.createSymbolicLink(
                directory.resolve("current"), write("one/pid").getParent());
        Path next = Files.createSymbolicLink(
                directory.resolve("next"), write("two/pid").getParent());
        ProcessSelector selector = watch("current/pid");
        Files.move(next, current, StandardCopyOption.ATOMIC_MOVE);
        assertFollowed(selector, "two/pid");
    }
}
