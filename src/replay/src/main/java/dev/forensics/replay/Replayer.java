package dev.forensics.replay;

import dev.forensics.replay.engine.Recording;
import dev.forensics.replay.engine.StreamReader;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.store.ChunkRef;
import dev.forensics.trace.store.IncidentFile;
import java.util.List;
import java.util.Optional;

/** Re-executes an incident. What keeps it from running at all is a {@link dev.forensics.linux.ForensicsException}. */
public final class Replayer {
    private Replayer() {}

    public static ReplayResult replay(IncidentFile incident, ReplayOptions options) {
        long startedNs = System.nanoTime();
        Recording recording = Recording.of(incident);
        recording.requireCpuFeatures();
        Selection selection = new Selection(recording.manifest(), options);
        try (Sandbox sandbox = new Sandbox(incident, recording.longestRunNs());
                OutputMerger output =
                        new OutputMerger(options, recording.streams().size() > 1)) {
            return new ReplayRun(recording, sandbox, selection, output).replayAll(options, startedNs);
        }
    }

    /** Decodes every event and checkpoint, and runs nothing. */
    public static void check(IncidentFile incident) {
        Recording recording = Recording.of(incident);
        for (List<ChunkRef> chunks : recording.streams().values()) {
            StreamReader reader = new StreamReader(incident, chunks);
            Optional<ChunkRef> checkpoint;
            do {
                for (; reader.peek(); reader.advance()) {
                    if (reader.cursor().tag() >= EventTag.MEMORY) {
                        reader.cursor().decode(recording.manifest().host().xsaveOffsets());
                    }
                }
                checkpoint = reader.nextCheckpoint();
                checkpoint.ifPresent(chunk -> Checkpoint.decode(incident.read(chunk)));
            } while (checkpoint.isPresent());
        }
    }
}
