package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/** The daemon beside twenty idle Redis servers, as bin/measure-daemon measures it. */
record IdleBenchmark(String name) implements Benchmark {
    @Override
    public String columns() {
        return "the daemon";
    }

    @Override
    public double usualSeconds() {
        return 240;
    }

    @Override
    public boolean hasFixedLength() {
        return true;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        return workspace
                .run(List.of(Workspace.HOME + "/bin/measure-daemon", "idle"))
                .strip();
    }
}
