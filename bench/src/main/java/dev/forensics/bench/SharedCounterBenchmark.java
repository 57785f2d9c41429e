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
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        List<String> command = List.of(workspace.compile("shared_counter"), "2");
        PairedTurns comparison = new PairedTurns();
        comparison.addSinglePairs(
                () -> Turn.parse(workspace.run(command)),
                () -> {
                    Turn turn = Turn.parse(workspace.run(join(PoolBenchmark.RECORDING, command)));
                    workspace.requireExact();
                    return turn;
                },
                seconds);
        return PoolBenchmark.cells(workspace, comparison);
    }
}
