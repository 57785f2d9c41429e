package dev.forensics.replay.stream;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.x86.cpu.HostCpu;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * An open incident, sorted for replay.
 *
 * @param streams each group's events and checkpoints in order. A parent's stream comes before its children's.
 */
public record IncidentStreams(IncidentFile file, Manifest manifest, Map<Long, List<ChunkRef>> streams) {
    private static final long SECOND_NS = 1_000_000_000;

    public static IncidentStreams of(IncidentFile file) {
        Map<Long, List<ChunkRef>> streams = new TreeMap<>();
        for (ChunkRef chunk : file.chunks()) {
            if (chunk.kind() == ChunkKind.EVENTS || chunk.kind() == ChunkKind.CHECKPOINT) {
                streams.computeIfAbsent(chunk.stream(), unused -> new ArrayList<>())
                        .add(chunk);
            }
        }
        return new IncidentStreams(file, Manifest.decode(file.manifest()), streams);
    }

    /** At the start of a stream, which is empty if the incident lacks it. */
    public StreamReader reader(long stream) {
        return new StreamReader(file, streams.getOrDefault(stream, List.of()));
    }

    /** The streams whose checkpoints hold a process, the earliest first. */
    public List<Long> streamsOf(long serial) {
        return manifest.checkpoints().stream()
                .filter(checkpoint -> checkpoint.processes().stream().anyMatch(process -> process.serial() == serial))
                .map(Manifest.CheckpointInfo::stream)
                .distinct()
                .toList();
    }

    public Checkpoint checkpoint(ChunkRef chunk) {
        return Checkpoint.decode(file.read(chunk));
    }

    /** Whether it belongs to an observed stretch, so that no code may run from it. */
    public boolean isObserved(Checkpoint checkpoint) {
        return infoOf(checkpoint).filter(Manifest.CheckpointInfo::observed).isPresent();
    }

    public Optional<Manifest.CheckpointInfo> infoOf(Checkpoint checkpoint) {
        return manifest.checkpoints().stream()
                .filter(info -> info.id() == checkpoint.id())
                .findFirst();
    }

    /** One of the rare events, which the cursor stands at. */
    public Event event(EventCursor cursor) {
        return cursor.decode(manifest.host().xsaveOffsets());
    }

    public void requireCpuFeatures() {
        List<String> missing = manifest.host().featuresMissingHere();
        if (!missing.isEmpty()) {
            throw new ForensicsException(
                    "this CPU lacks " + String.join(", ", missing)
                            + ", which the recorded program may use. Replay on another machine, or record with a cpu-baseline.");
        }
    }

    /** Flags that an instruction leaves undefined differ between vendors. */
    public boolean isFromSameVendor() {
        return manifest.host().cpuVendor().equals(HostCpu.get().vendor());
    }

    public long durationNs() {
        return Math.max(0, manifest.endNs() - manifest.startNs());
    }

    /** How long code may run without reaching its next event before the replay counts as lost. */
    public long longestRunNs() {
        return 10 * SECOND_NS + 10 * Math.min(durationNs(), 60 * SECOND_NS);
    }
}
