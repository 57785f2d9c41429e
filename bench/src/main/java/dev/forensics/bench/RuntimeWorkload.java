package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import dev.forensics.bench.ServerBenchmark.Turn;
import java.io.IOException;
import java.util.List;

/** The tests' HTTP server in a runtime that compiles and collects. Each request sorts and hashes 40 numbers. */
record RuntimeWorkload(String runtime, String source) implements ServerBenchmark.Workload {
    @Override
    public List<String> server(Workspace workspace, int port) {
        return join(
                words(runtime),
                List.of(Workspace.HOME.resolve("tests/workloads/" + source).toString(), String.valueOf(port)));
    }

    @Override
    public int warmUpTurns() {
        return 5;
    }

    @Override
    public Turn load(Workspace workspace, int port, double scale) throws IOException, InterruptedException {
        return Wrk.load(workspace, List.of(), port, "40", scale);
    }
}
