package dev.forensics.tests.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.cli.output.IncidentSummary;
import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.EventQuery;
import dev.forensics.debug.events.EventWalk;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.ObservedRemarks;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.linux.ForensicsException;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.replay.ReplayOptions;
import dev.forensics.replay.Replayer;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.tests.support.PhasedRun;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Events, checkpoints and manifests that were changed at random, with valid checksums, end in a verdict or a refusal, and
 * never in another exception. -Dforensics.forgeries=N tries more.
 */
class ForgedIncidentTest {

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

    private Path original = StoredIncidentTest.FIXTURES.resolve("format-1.incident");
    private List<Consumer<IncidentFile>> uses = List.of(this::replay, Replayer::check);
    private final List<String> crashes = new ArrayList<>();
    private final Set<Outcome> outcomes = new HashSet<>();

    @Test
    void forgedEvents() {
        forgeChunks(ChunkKind.EVENTS, FORGERIES);
        assertThat(outcomes).contains(Outcome.DIVERGED, Outcome.REFUSED);
    }

    @Test
    void forgedCheckpoints() {
        forgeChunks(ChunkKind.CHECKPOINT, FORGERIES);
        assertThat(outcomes).contains(Outcome.DIVERGED, Outcome.REFUSED);
    }

    @Test
    void forgedManifests() {
        forgeManifests(json -> 0);
    }

    @Test
    void forgedObservedEvents() throws IOException {
        original = PhasedRun.record(directory.resolve("run"), RecordingMode.OBSERVE, "celfe!")
                .incident();
        uses = List.of(Replayer::check, ForgedIncidentTest::listEvents);
        forgeChunks(ChunkKind.OBSERVED, 2 * FORGERIES);
        assertThat(outcomes).contains(Outcome.REFUSED);
    }

    @Test
    void forgedStretches() throws IOException {
        original = PhasedRun.record(directory.resolve("run"), RecordingMode.AUTO, "cX(OfC)X(O!")
                .incident();
        uses = List.of(IncidentSummary::of, this::replay, ForgedIncidentTest::listEvents, ForgedIncidentTest::travel);
        forgeManifests(json -> json.indexOf("\"checkpoints\":"));
    }

    private static void listEvents(IncidentFile file) {
        IncidentStreams recording = IncidentStreams.of(file);
        EventWalk.walk(
                recording,
                new EventQuery(
                        recording.manifest(),
                        Set.of(),
                        Set.of(),
                        Set.of(),
                        Set.of(),
                        0,
                        Long.MAX_VALUE,
                        false,
                        false,
                        () -> false),
                64,
                DecodedEvent::line);
    }

    private static void travel(IncidentFile file) {
        try (Timeline timeline = Timeline.open(file, 0)) {
            TravelStop stop;
            do {
                stop = timeline.run(Direction.FORWARD, Traps.NONE);
                new ObservedRemarks(timeline).afterMove(Direction.FORWARD, stop);
            } while (!(stop instanceof TravelStop.EndOfHistory));
        }
    }

    /** {@code start} finds the place in the JSON from which on a value is changed. */
    private void forgeManifests(ToIntFunction<String> start) {
        for (int seed = 0; seed < FORGERIES; seed++) {
            Random random = new Random(seed * 7919L);
            tryForgery(seed, new IncidentFile.Editor() {
                @Override
                public byte[] manifest(byte[] manifest) {
                    String json = new String(manifest, UTF_8);
                    MatchResult value = pick(
                            JSON_VALUE
                                    .matcher(json)
                                    .region(start.applyAsInt(json), json.length())
                                    .useTransparentBounds(true)
                                    .results()
                                    .toList(),
                            random);
                    return (json.substring(0, value.start()) + pick(ODD_VALUES, random) + json.substring(value.end()))
                            .getBytes(UTF_8);
                }
            });
        }
        assertThat(crashes).isEmpty();
        assertThat(outcomes).contains(Outcome.REFUSED);
    }

    private void forgeChunks(ChunkKind kind, int count) {
        List<ChunkRef> chunks;
        try (IncidentFile file = IncidentFile.open(original)) {
            chunks =
                    file.chunks().stream().filter(chunk -> chunk.kind() == kind).toList();
        }
        for (int seed = 0; seed < count; seed++) {
            Random random = new Random(seed * 7919L);
            ChunkRef victim = pick(chunks, random);
            tryForgery(seed, new IncidentFile.Editor() {
                @Override
                public byte[] chunk(ChunkRef chunk, byte[] payload) {
                    return chunk.equals(victim) ? damage(payload, random) : payload;
                }
            });
        }
        assertThat(crashes).isEmpty();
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

    private void replay(IncidentFile file) {
        outcomes.add(Replayer.replay(file, ReplayOptions.quiet()).isFaithful() ? Outcome.FAITHFUL : Outcome.DIVERGED);
    }

    private void tryForgery(int seed, IncidentFile.Editor editor) {
        Path forged = directory.resolve("forged.incident");
        IncidentFile.rewrite(original, forged, editor);
        uses.forEach(use -> tryUse(seed, forged, use));
    }

    private void tryUse(int seed, Path forged, Consumer<IncidentFile> use) {
        try (IncidentFile file = IncidentFile.open(forged)) {
            use.accept(file);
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
