package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/** A tmpfs in a mount namespace of its own, which a shell keeps alive. */
final class SmallDisk implements AutoCloseable {
    final Path mountPoint;
    private final Process keeper;

    SmallDisk(Path mountPoint) throws IOException {
        this.mountPoint = Files.createDirectory(mountPoint);
        keeper = new ProcessBuilder(
                        "unshare",
                        "--mount",
                        "--propagation",
                        "private",
                        "sh",
                        "-c",
                        "mount -t tmpfs -o size=256m,mode=755 tmpfs \"$0\" && echo mounted && read -r never",
                        mountPoint.toString())
                .redirectErrorStream(true)
                .start();
        String answer = keeper.inputReader(StandardCharsets.UTF_8).readLine();
        assumeTrue("mounted".equals(answer), "cannot mount a tmpfs: " + answer);
    }

    /** What to put before a command, so that it sees the disk under the same pid. */
    List<String> prefix() {
        return List.of("nsenter", "--mount", "--target", String.valueOf(keeper.pid()));
    }

    Path fromOutside(Path inside) {
        return Path.of("/proc/" + keeper.pid() + "/root" + inside);
    }

    private Path ballast() {
        return fromOutside(mountPoint.resolve("ballast"));
    }

    /** Takes whatever room there is now. */
    void fill() throws IOException {
        byte[] block = new byte[1 << 16];
        try (OutputStream out =
                Files.newOutputStream(ballast(), StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            while (true) {
                out.write(block);
            }
        } catch (IOException e) {
            assertThat(e).hasMessageContaining("No space left");
        }
    }

    void free() throws IOException {
        Files.delete(ballast());
    }

    @Override
    public void close() {
        Waiting.kill(keeper);
    }
}
