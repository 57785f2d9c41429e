package dev.forensics.replay;

import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.observed.ObservedLog;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** Re-executes an incident. What keeps it from running at all is a {@link dev.forensics.linux.ForensicsException}. */
public final class Replayer {
    private static final int MOST_PARTS = 8;

    private Replayer() {}

    /** A long recording is split at checkpoints, and its parts are replayed side by side. */
    public static ReplayResult replay(IncidentFile incident, ReplayOptions options) {
        int cores = Runtime.getRuntime().availableProcessors();
        // Segments seldom divide evenly among the cores, and one part more keeps them all busy.
        return replay(incident, options, cores == 1 ? 1 : Math.min(cores + 1, MOST_PARTS), true);
    }

    /** Splits the recording into up to so many parts, however short they are. */
    public static ReplayResult replayInParts(IncidentFile incident, ReplayOptions options, int mostParts) {
        return replay(incident, options, mostParts, false);
    }

    private static ReplayResult replay(
            IncidentFile incident, ReplayOptions options, int mostParts, boolean mustPayOff) {
        long startedNs = System.nanoTime();
        IncidentStreams recording = IncidentStreams.of(incident);
        ReplayScope scope = new ReplayScope(recording.manifest(), options);
        if (scope.exactStretches().isEmpty() && !scope.observedStretches().isEmpty()) {
            throw scope.nothingToReplay();
        }
        recording.requireCpuFeatures();
        List<ReplayPart> parts = ReplayPart.divide(recording, mostParts, mustPayOff);
        ReplayTally total = new ReplayTally();
        try (OutputMerger output = new OutputMerger(options, recording.streams().size() == 1 && parts.size() == 1)) {
            inParallel(parts, part -> {
                        try (Sandbox sandbox = new Sandbox(incident, recording.longestRunNs())) {
                            return new PartReplay(recording, sandbox, scope, part, output).replayAll();
                        }
                    })
                    .forEach(total::add);
            output.flush();
        }
        ReplayResult result = total.toResult(recording.manifest(), scope, System.nanoTime() - startedNs);
        scope.gaps()
                .forEach(gap -> options.warnings()
                        .accept("the recording of process " + gap.pids().get(0) + " has a gap (" + gap.cause() + ")"));
        return result;
    }

    /** A thread for each, because ptrace ties a sandbox to one. All have ended before a failure is passed on. */
    private static List<ReplayTally> inParallel(List<ReplayPart> parts, Function<ReplayPart, ReplayTally> work) {
        Executor ownThread = task -> new Thread(task, "replay").start();
        List<CompletableFuture<ReplayTally>> running = parts.stream()
                .map(part -> CompletableFuture.supplyAsync(() -> work.apply(part), ownThread))
                .toList();
        try {
            CompletableFuture.allOf(running.toArray(CompletableFuture[]::new)).join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
        return running.stream().map(CompletableFuture::join).toList();
    }

    /** Decodes every event and checkpoint, and runs nothing. */
    public static void check(IncidentFile incident) {
        new ObservedLog(incident).check();
        IncidentStreams recording = IncidentStreams.of(incident);
        for (long stream : recording.streams().keySet()) {
            StreamReader reader = recording.reader(stream);
            Optional<ChunkRef> checkpoint;
            do {
                for (; reader.peek(); reader.advance()) {
                    if (reader.cursor().tag() >= EventTag.MEMORY) {
                        recording.event(reader.cursor());
                    }
                }
                checkpoint = reader.nextCheckpoint();
                checkpoint.ifPresent(recording::checkpoint);
            } while (checkpoint.isPresent());
        }
    }
}
