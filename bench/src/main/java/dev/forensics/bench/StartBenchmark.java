package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/** How long a command takes from start to end. {@code setUp} runs once. In both, {@code $F} is the forensics command. */
record StartBenchmark(String name, String setUp, String command) implements Benchmark {
    @Override
    public String columns() {
        return "seconds";
    }

    @Override
    public double usualSeconds() {
        return 5;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        workspace.run(script(setUp));
        return Interval.ofGeometricMean(Repeats.during(seconds, () -> workspace.time(script(command))))
                .cell(2);
    }

    private static List<String> script(String line) {
        return List.of("bash", "-ec", "F=$0; " + line, Workspace.FORENSICS);
    }
}
