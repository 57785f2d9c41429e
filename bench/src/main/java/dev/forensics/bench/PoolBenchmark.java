package dev.forensics.bench;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.bench.ServerBenchmark.Workload;
import java.io.IOException;
import java.util.List;

/** Two workers that share memory, native and recorded exactly, which take the same load in turns. Nothing is pinned. */
record PoolBenchmark(String name, Workload workload) implements Benchmark {
    static final String COLUMNS =
            "native a second | recorded / native | serial share | cores that it allows | parallel runs | replay s";

    /** For the requests that a client leaves behind, which would slow the other server's turn. */
    private static final long SETTLING_MS = 200;

    @Override
    public String columns() {
        return COLUMNS;
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        PairedSamples rates = new PairedSamples();
        PairedSamples ratios = new PairedSamples();
        try (LoopbackServer plain = workload.start(workspace, List.of(), List.of());
                LoopbackServer recorded = workload.start(workspace, recording(), List.of())) {
            rate(workspace, plain, 0.5);
            rate(workspace, recorded, 1);
            for (int pair = 0; pair < pairs; pair++) {
                double before = rate(workspace, plain, 1);
                rates.add(before);
                ratios.add(rate(workspace, recorded, 1) / before);
            }
        }
        return cells(workspace, rates, ratios);
    }

    private double rate(Workspace workspace, LoopbackServer server, double scale)
            throws IOException, InterruptedException {
        Thread.sleep(SETTLING_MS);
        return workload.load(workspace, server.port, scale).perSecond();
    }

    static List<String> recording() {
        return Workspace.recording("--mode exact --checkpoint-interval 10s");
    }

    /** Once the recording has ended. */
    static String cells(Workspace workspace, PairedSamples rates, PairedSamples ratios)
            throws IOException, InterruptedException {
        workspace.requireExact();
        String replaySeconds = "-";
        if (workspace.replaysSnapshots) {
            long startNs = System.nanoTime();
            workspace.replay();
            replaySeconds = String.format("%.1f", Period.since(startNs).seconds());
        }
        JsonNode stats = workspace.stats();
        double serialShare = stats.required("serial_share").asDouble();
        return String.format(
                "%.0f | %s | %.1f%% | %.1f | %d | %s",
                rates.median(),
                ratios.withSpread(2),
                100 * serialShare,
                1 / serialShare,
                stats.required("parallel_runs").asLong(),
                replaySeconds);
    }
}
