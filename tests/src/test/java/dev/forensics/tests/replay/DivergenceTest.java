package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Replay can fail: incidents that were changed, with valid checksums, are found out. */
class DivergenceTest {
    private static final String MARKER = "a-marker-that-appears-once";

    @TempDir
    static Path directory;

    private static Path incident;
    private static Manifest manifest;
    private static long keptAddress;

    @BeforeAll
    static void record() throws IOException {
        Files.writeString(Recorded.workIn(directory).resolve("input"), MARKER);
        List<String> command =
                List.of(TestPrograms.build("fixtures/keeps_input.c").toString());
        try (Recorded run = new Recorded(directory, Recorded.whole(), command, "MIDPOINT=1")) {
            assertThat(run.awaitEnd()).isZero();
            manifest = run.seal();
            incident = run.incident();
            keptAddress = Long.decode(run.stdout().lines().findFirst().orElseThrow());
        }
        Replayed.of(incident).assertFaithful();
    }

    private static Path altered(String name, IncidentFile.Editor editor) {
        IncidentFile.rewrite(incident, directory.resolve(name), editor);
        return directory.resolve(name);
    }

    private static Native.Result replayCommand(Path file, String... options) {
        List<String> command = new ArrayList<>(
                List.of(TestPrograms.HOME.resolve("bin/forensics").toString(), "replay", file.toString()));
        command.addAll(List.of(options));
        return Native.run(directory, command);
    }

    private static long eventAfterCheckpoint(int number) {
        return manifest.checkpoints().get(number - 1).processes().get(0).events() + 1;
    }

    @Test
    void aChangedInputShowsAtTheNextCheckpoint() {
        Path file = altered("input.incident", new IncidentFile.Editor() {
            @Override
            public byte[] chunk(ChunkRef chunk, byte[] payload) {
                String bytes = new String(payload, StandardCharsets.ISO_8859_1);
                return chunk.kind() == ChunkKind.EVENTS
                        ? bytes.replace(MARKER, "a-Marker" + MARKER.substring(8))
                                .getBytes(StandardCharsets.ISO_8859_1)
                        : payload;
            }
        });

        Native.Result result = replayCommand(file);

        assertThat(result.status()).isEqualTo(1);
        assertThat(result.output())
                .contains("event " + eventAfterCheckpoint(2), "0x" + Long.toHexString(keptAddress + 2));
        assertThat(Replayed.of(file).result().divergences())
                .as("the later segments are unharmed")
                .hasSize(1)
                .isEqualTo(Replayed.inParts(file).result().divergences());
    }

    @Test
    void aChangedPageShowsWhenItIsReachedAndWhenItIsTheStart() {
        Path file = altered("page.incident", new IncidentFile.Editor() {
            @Override
            public void page(long space, long address, byte[] bytes) {
                bytes[5] ^= address == keptAddress ? 1 : 0;
            }
        });

        Native.Result reached = replayCommand(file);
        Native.Result started = replayCommand(file, "--from", "3");

        assertThat(reached.status()).isEqualTo(1);
        assertThat(reached.output())
                .contains("event " + eventAfterCheckpoint(2), "0x" + Long.toHexString(keptAddress + 5));
        assertThat(started.status()).isEqualTo(1);
        assertThat(started.output()).contains("write sends differ");
    }

    @Test
    void aMissingCpuFeatureIsRefusedByName() {
        Path file = altered("cpu.incident", new IncidentFile.Editor() {
            @Override
            public byte[] manifest(byte[] json) {
                // No CPU has both AMD's XOP and Intel's AVX10.
                return new String(json, StandardCharsets.UTF_8)
                        .replace("\"cpu_features\":[", "\"cpu_features\":[\"xop\",\"avx10\",")
                        .getBytes(StandardCharsets.UTF_8);
            }
        });

        Native.Result result = replayCommand(file);

        assertThat(result.status()).isEqualTo(2);
        assertThat(result.output()).containsPattern("lacks (xop|avx10)");
    }
}
