package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Everyday commands, one script each under tests/workloads/commands. A script's stdout is the same in every run, so
 * recorded it must be what it is natively. What differs between runs goes to stderr, and must be the same in replay.
 */
class CommandTest {
    private static final Path SCRIPTS = LoadedServer.SOURCES.resolve("commands");
    /** They run only where they are named, as by bin/test-long. */
    private static final List<String> SLOW = List.of("fio");

    static Stream<String> commands() throws IOException {
        try (Stream<Path> files = Files.list(SCRIPTS)) {
            List<String> names = files.map(file -> file.getFileName().toString())
                    .filter(name -> name.endsWith(".sh"))
                    .map(name -> name.substring(0, name.lastIndexOf('.')))
                    .filter(name -> !SLOW.contains(name) || Workloads.isNamed(name))
                    .sorted()
                    .toList();
            return Workloads.chosen(names.stream());
        }
    }

    @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
    @MethodSource("commands")
    void behavesAsNativelyAndReplays(String name, @TempDir Path directory) throws IOException {
        compare(name, List.of("bash", SCRIPTS.resolve(name + ".sh").toString()), directory);
    }

    static void compare(String name, List<String> command, Path directory) throws IOException {
        Path plain = Files.createDirectory(directory.resolve("native"));
        String natively = "env -i PATH=/usr/bin:/bin LANG=C.UTF-8 HOME=\"$PWD\" \"$@\" >../expected";
        Native.Result result = Native.run(
                plain,
                Stream.concat(Stream.of("sh", "-c", natively, "sh"), command.stream())
                        .toList());
        assertThat(result.status()).as(result.output()).isZero();

        Duration interval = Duration.ofMillis(300);
        try (Recorded run = new Recorded(directory, Recorded.whole().checkpointInterval(interval), command)) {
            Replayed replayed = Workloads.replayToEnd(name, run);
            assertThat(run.stdout()).isNotEmpty().isEqualTo(Files.readString(directory.resolve("expected")));
            assertThat(replayed.result().fromStart()).as("from the start").isTrue();
            assertThat(replayed.stdout()).isEqualTo(run.stdout());
            Workloads.assertSameOutput(replayed, run);
        }
    }
}
