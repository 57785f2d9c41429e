package dev.forensics.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;

/** A native server against a recorded one, or against another native one, which shows the method's own error. */
record ServerBenchmark(String name, Workload workload, boolean isRecorded) implements Benchmark {
    private static final double BASELINE_SECONDS = 0.5;

    ServerBenchmark(String name, Workload workload) {
        this(name, workload, true);
    }

    @Override
    public String columns() {
        return "native requests/s | recorded / native | p99 ratio | CPU µs a request, native | recorded"
                + " | with the recorder's | that over native | " + Baselines.COLUMNS
                + " | recorder CPU, peak MiB | rewritten | stored bytes a request";
    }

    @Override
    public double usualSeconds() {
        return 60;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        List<String> wrapper = isRecorded ? Workspace.recording(ServerMatch.CHECKPOINTS) : List.of();
        ServerMatch match = ServerMatch.play(workspace, workload, wrapper, seconds);
        PairedTurns comparison = match.comparison();
        return String.join(
                " | ",
                comparison.ofPlain(Turn::perSecond).cell(0),
                comparison.ratio(Turn::perSecond).cell(3),
                comparison.ratio(Turn::p99Ms).cell(2),
                comparison.ofPlain(Turn::serverMicrosecondsEach).cell(2),
                comparison.ofOther(Turn::serverMicrosecondsEach).cell(2),
                comparison.ofOther(Turn::allMicrosecondsEach).cell(2),
                comparison.ratio(Turn::allMicrosecondsEach).cell(3),
                isRecorded ? cellsOfRecording(workspace, match) : "- | - | - | - | -");
    }

    private String cellsOfRecording(Workspace workspace, ServerMatch match) throws IOException, InterruptedException {
        workspace.verify();
        JsonNode stats = workspace.stats();
        double nativeRate = match.comparison().ofPlain(Turn::perSecond).value();
        return String.format(
                "%s | %.1f%%, %.0f | %.3f%% | %.1f",
                Baselines.cells(workspace, wrapper -> rateUnder(workspace, wrapper) / nativeRate),
                match.comparison()
                        .ofOther(turn -> 100 * turn.recorderCpuSeconds() / turn.seconds())
                        .value(),
                match.wrapperPeakMebibytes(),
                100
                        - 100
                                * stats.path("trapped_calls").asDouble()
                                / stats.path("events").asDouble(),
                stats.path("stored_event_bytes").asDouble() / match.requests());
    }

    private double rateUnder(Workspace workspace, List<String> wrapper) throws IOException, InterruptedException {
        try (LoopbackServer traced = workload.start(workspace, wrapper, List.of())) {
            return workload.load(workspace, traced.port, BASELINE_SECONDS).perSecond();
        }
    }
}
