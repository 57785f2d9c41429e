package dev.forensics.tests.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.ReplayOptions;
import dev.forensics.replay.Replayer;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Events, checkpoints and manifests that were changed at random, with valid checksums, end in a verdict or a refusal, and
 * never in another exception. -Dforensics.forgeries=N tries more.
 */
class ForgedIncidentTest {
    private static final Path ORIGINAL = StoredIncidentTest.FIXTURES.resolve("format-1.incident");
    private static final int FORGERIES = Integer.getInteger("forensics.forgeries", 30);
    private static final Pattern JSON_VALUE =
            Pattern.compile("(?<=[:,\\[])(-?\\d+|\"[^\"]*\"(?!:)|true|false|\\[[^\\[\\]]*])");
    private static final List<String> ODD_VALUES = List.of(
            "0",
            "-1",
            "9223372036854775807",
            "-9223372036854775808",
            "2147483647",
            "null",
            "[]",
            "[null]",
            "{}",
            "\"\"",
            "\"../x\"");

    private enum Outcome {
        FAITHFUL,
        DIVERGED,
        REFUSED
    }

    @TempDir
    Path directory;

    private final List<String> crashes = new ArrayList<>();
    private final Set<Outcome> outcomes = new HashSet<>();

    @Test
    void forgedEvents() {
        forgeChunks(ChunkKind.EVENTS);
    }

    @Test
    void forgedCheckpoints() {
        forgeChunks(ChunkKind.CHECKPOINT);
    }

    @Test
    void forgedManifests() {
        for (int seed = 0; seed < FORGERIES; seed++) {
            Random random = new Random(seed * 7919L);
            replay(seed, new IncidentFile.Editor() {
                @Override
                public byte[] manifest(byte[] manifest) {
                    String json = new String(manifest, UTF_8);
                    MatchResult value = pick(JSON_VALUE.matcher(json).results().toList(), random);
                    return (json.substring(0, value.start()) + pick(ODD_VALUES, random) + json.substring(value.end()))
                            .getBytes(UTF_8);
                }
            });
        }
        assertThat(crashes).isEmpty();
        assertThat(outcomes).contains(Outcome.REFUSED);
    }

    private void forgeChunks(ChunkKind kind) {
        List<ChunkRef> chunks;
        try (IncidentFile file = IncidentFile.open(ORIGINAL)) {
            chunks =
                    file.chunks().stream().filter(chunk -> chunk.kind() == kind).toList();
        }
        for (int seed = 0; seed < FORGERIES; seed++) {
            Random random = new Random(seed * 7919L);
            ChunkRef victim = pick(chunks, random);
            replay(seed, new IncidentFile.Editor() {
                @Override
                public byte[] chunk(ChunkRef chunk, byte[] payload) {
                    return chunk.equals(victim) ? damage(payload, random) : payload;
                }
            });
        }
        assertThat(crashes).isEmpty();
        assertThat(outcomes).contains(Outcome.DIVERGED, Outcome.REFUSED);
    }

    private static <T> T pick(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static byte[] damage(byte[] payload, Random random) {
        byte[] bytes = payload.clone();
        int at = random.nextInt(bytes.length);
        // Most zeros are unused vector registers.
        for (int tries = 0; tries < 100 && bytes[at] == 0; tries++) {
            at = random.nextInt(bytes.length);
        }
        switch (random.nextInt(5)) {
            case 0 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
            case 1 -> bytes[at] = (byte) random.nextInt(256);
            case 2 -> Arrays.fill(bytes, at, Math.min(bytes.length, at + 1 + random.nextInt(9)), (byte) -1);
            case 3 -> System.arraycopy(payload, at, bytes, at / 2, (bytes.length - at) / 2);
            default -> bytes = Arrays.copyOf(bytes, at + 1);
        }
        return bytes;
    }

    private void replay(int seed, IncidentFile.Editor editor) {
        Path forged = directory.resolve(seed + ".incident");
        IncidentFile.rewrite(ORIGINAL, forged, editor);
        try (IncidentFile file = IncidentFile.open(forged)) {
            outcomes.add(
                    Replayer.replay(file, ReplayOptions.quiet()).isFaithful() ? Outcome.FAITHFUL : Outcome.DIVERGED);
            Replayer.check(file);
        } catch (ForensicsException refusal) {
            outcomes.add(Outcome.REFUSED);
        } catch (RuntimeException | OutOfMemoryError e) {
            crashes.add("seed " + seed + ": " + e + " at "
                    + Arrays.stream(e.getStackTrace())
                            .filter(frame -> frame.getClassName().startsWith("dev."))
                            .limit(3)
                            .toList());
        }
    }
}
