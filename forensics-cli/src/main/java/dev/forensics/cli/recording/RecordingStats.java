package dev.forensics.cli.recording;

import dev.forensics.cli.files.OutputFile;
import dev.forensics.cli.output.JsonOutput;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import java.nio.file.Path;
import java.util.Map;

/** What {@code record --stats} writes. Only {@code storedEventBytes} is limited to the window. */
public record RecordingStats(
        long events,
        long trappedCalls,
        Map<String, Long> unknownCalls,
        long eventBytes,
        long storedEventBytes,
        long checkpoints,
        long gaps,
        double tokenWaitSeconds,
        double exactSeconds,
        double observedSeconds,
        long observedEvents,
        long lostEvents,
        double serialShare,
        long parallelRuns) {

    public static RecordingStats of(RecorderStatus status, Path incident) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            return new RecordingStats(
                    status.events(),
                    status.trappedCalls(),
                    status.unknownCalls(),
                    status.eventBytes(),
                    file.chunks().stream()
                            .filter(chunk -> chunk.kind() == ChunkKind.EVENTS || chunk.kind() == ChunkKind.OBSERVED)
                            .mapToLong(ChunkRef::storedLength)
                            .sum(),
                    status.checkpoints(),
                    status.gaps(),
                    status.tokenWaitNs() / 1e9,
                    status.modes().exactNs() / 1e9,
                    status.modes().observedNs() / 1e9,
                    status.modes().observedEvents(),
                    status.modes().lostEvents(),
                    status.modes().serialShare(),
                    status.modes().parallelRuns());
        }
    }

    public void writeTo(Path file) {
        OutputFile.write(file, JsonOutput.text(this));
    }
}
