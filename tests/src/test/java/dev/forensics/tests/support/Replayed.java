package dev.forensics.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.replay.ReplayOptions;
import dev.forensics.replay.ReplayResult;
import dev.forensics.replay.Replayer;
import dev.forensics.replay.engine.Divergence;
import dev.forensics.trace.incident.IncidentFile;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.function.BiFunction;

/** A replay through the library, with what it printed, one character a byte. */
public record Replayed(ReplayResult result, String stdout, String stderr) {
    public static Replayed of(Path incident) {
        return of(incident, 0, 0);
    }

    public static Replayed of(Path incident, int pid, int fromCheckpoint) {
        return of(incident, pid, fromCheckpoint, Replayer::replay);
    }

    public static Replayed inParts(Path incident) {
        return of(incident, 0, 0, (file, options) -> Replayer.replayInParts(file, options, 64));
    }

    private static Replayed of(
            Path incident,
            int pid,
            int fromCheckpoint,
            BiFunction<IncidentFile, ReplayOptions, ReplayResult> replayer) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        try (IncidentFile file = IncidentFile.open(incident)) {
            ReplayResult result = replayer.apply(file, new ReplayOptions(pid, fromCheckpoint, out, err, warning -> {}));
            return new Replayed(
                    result, out.toString(StandardCharsets.ISO_8859_1), err.toString(StandardCharsets.ISO_8859_1));
        }
    }

    /** Faithful to its end, with no gaps and nothing that was only observed. */
    public Replayed assertFaithful() {
        assertExactStretchesFaithful();
        assertThat(result.observedStretches()).as("observed stretches").isZero();
        assertThat(result.endReplayed()).as("end replayed").isTrue();
        return this;
    }

    /** For a window that is meant to be mixed. It has no gaps either. */
    public Replayed assertExactStretchesFaithful() {
        assertThat(result.divergences().stream().map(Divergence::describe))
                .as("divergences")
                .isEmpty();
        assertThat(result.gaps()).as("gaps").isZero();
        return this;
    }
}
