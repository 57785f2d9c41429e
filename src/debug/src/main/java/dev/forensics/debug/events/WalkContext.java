package dev.forensics.debug.events;

import dev.forensics.replay.engine.Divergence;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.observed.ObservedEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the sources of one {@link EventWalk} share. */
final class WalkContext implements AutoCloseable {
    final IncidentStreams recording;
    final EventFilter filter;
    final DescriptorTables descriptors = new DescriptorTables();
    final List<Divergence> divergences = new ArrayList<>();

    private final int mostBytes;
    private final Map<Long, Manifest.CheckpointInfo> successors = new HashMap<>();
    private final Set<Long> takenCheckpoints = new HashSet<>();
    private final Set<Long> bornStreams = new HashSet<>();
    private @Nullable Sandbox sandbox;

    WalkContext(IncidentStreams recording, EventFilter filter, int mostBytes) {
        this.recording = recording;
        this.filter = filter;
        this.mostBytes = mostBytes;
        Map<Long, Manifest.CheckpointInfo> latest = new HashMap<>();
        for (Manifest.CheckpointInfo checkpoint : recording.manifest().checkpoints()) {
            Manifest.CheckpointInfo previous = latest.put(checkpoint.stream(), checkpoint);
            if (previous != null) {
                successors.put(previous.id(), checkpoint);
            }
        }
    }

    /** Observed events need neither this nor a CPU like the recording one. */
    Sandbox sandbox() {
        if (sandbox == null) {
            recording.requireCpuFeatures();
            sandbox = new Sandbox(recording.file(), recording.longestRunNs());
        }
        return sandbox;
    }

    /** Whether the caller is the one to replay what follows a checkpoint. Nobody is, if that is observed or not wanted. */
    boolean take(Checkpoint checkpoint) {
        return recording
                        .infoOf(checkpoint)
                        .map(info -> !info.observed() && filter.wantsStretch(info, successors.get(info.id())))
                        .orElse(true)
                && takenCheckpoints.add(checkpoint.id());
    }

    boolean isTaken(Checkpoint checkpoint) {
        return takenCheckpoints.contains(checkpoint.id());
    }

    /** False if a forged fork names a stream a second time. */
    boolean takeBirth(long stream) {
        return bornStreams.add(stream);
    }

    long sinceStart(long timeNs) {
        return Math.max(0, timeNs - recording.manifest().startNs());
    }

    /** Empty if it is not wanted. The descriptors' names follow it either way. */
    Optional<DecodedEvent> decode(
            long process, EventHeader header, RecordedCall call, int stream, ObservedEvent.@Nullable Call observed) {
        if (!filter.wants(header)) {
            descriptors.of(process).follow(call);
            return Optional.empty();
        }
        CallDecoder decoder = new CallDecoder(call, descriptors.of(process), mostBytes);
        return Optional.of(decoder.decode(header, stream, observed))
                .filter(event -> filter.wantsDescriptors(decoder.descriptorsOf(event)));
    }

    Optional<DecodedEvent> unknownCall(EventHeader header, long result) {
        return plain(header, "call", header.name() + "() = " + result);
    }

    /** Empty if it is not wanted. */
    Optional<DecodedEvent> plain(EventHeader header, String kind, String text) {
        return filter.wants(header) && filter.wantsDescriptors(List.of())
                ? Optional.of(DecodedEvent.plain(header, kind, text))
                : Optional.empty();
    }

    @Override
    public void close() {
        if (sandbox != null) {
            sandbox.close();
        }
    }
}
