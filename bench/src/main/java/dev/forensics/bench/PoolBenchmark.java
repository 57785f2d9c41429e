package dev.forensics.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;

/** Two workers that share memory, native and recorded exactly, which take the same load in turns. Nothing is pinned. */
record PoolBenchmark(String name, Workload workload) implements Benchmark {
    static final String COLUMNS =
            "native a second | recorded / native | serial share | cores that it allows | parallel runs";
    static final List<String> RECORDING = Workspace.recording("--mode exact " + ServerMatch.CHECKPOINTS);

    @Override
    public String columns() {
        return COLUMNS;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        return cells(
                workspace,
                ServerMatch.play(workspace, workload, RECORDING, seconds).comparison());
    }

    /** Once the recording has ended. */
    static String cells(Workspace workspace, PairedTurns comparison) throws IOException, InterruptedException {
        workspace.verify();
        JsonNode stats = workspace.stats();
        double serialShare = stats.required("serial_share").asDouble();
        return String.format(
                "%s | %s | %.1f%% | %.1f | %d",
                comparison.ofPlain(Turn::perSecond).cell(0),
                comparison.ratio(Turn::perSecond).cell(2),
                100 * serialShare,
                1 / serialShare,
                stats.required("parallel_runs").asLong());
    }
}
