package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/**
 * A shell command, run natively and recorded in turns. It is timed from inside the recording, so the recorder's own
 * start-up and sealing are left out. {@code setUp} runs once, and {@code reset} before each run.
 */
record CommandBenchmark(String name, String setUp, String reset, String command) implements Benchmark {
    @Override
    public String columns() {
        return "native s | time recorded / native | " + Baselines.COLUMNS;
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        workspace.compile("busy_threads");
        workspace.compile("huge_table");
        workspace.shell(setUp);
        PairedSamples seconds = new PairedSamples();
        PairedSamples ratios = new PairedSamples();
        for (int pair = 0; pair < pairs; pair++) {
            double plain = time(workspace, List.of());
            seconds.add(plain);
            ratios.add(time(workspace, Workspace.recording("--checkpoint-interval 10s")) / plain);
            workspace.requireExact();
        }
        workspace.replay();
        String baselines = Baselines.cells(workspace, wrapper -> time(workspace, wrapper) / seconds.median());
        return String.format("%.2f | %s | %s", seconds.median(), ratios.withSpread(2), baselines);
    }

    private double time(Workspace workspace, List<String> wrapper) throws IOException, InterruptedException {
        workspace.shell(reset);
        // The pause lets the recorder's JVM finish starting.
        return workspace
                .timeInside(wrapper, wrapper.isEmpty() ? "" : "sleep 3", command)
                .seconds();
    }
}
