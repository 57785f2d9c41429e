package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;

import java.io.IOException;
import java.util.List;

/** The smallest pool: two processes that compute, and count their jobs in shared memory. */
record SharedCounterBenchmark(String name) implements Benchmark {
    @Override
    public String columns() {
        return PoolBenchmark.COLUMNS;
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        List<String> command = List.of(workspace.compile("shared_counter"), "2");
        PairedSamples rates = new PairedSamples();
        PairedSamples ratios = new PairedSamples();
        for (int pair = 0; pair < pairs; pair++) {
            double before = Workspace.numberAfter("rate: ", workspace.run(command));
            rates.add(before);
            ratios.add(
                    Workspace.numberAfter("rate: ", workspace.run(join(PoolBenchmark.recording(), command))) / before);
            workspace.requireExact();
        }
        return PoolBenchmark.cells(workspace, rates, ratios);
    }
}
