package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/** A shell command, run natively and under a daemon with default settings in turns. {@code setUp} runs once. */
record DaemonCommandBenchmark(String name, String setUp, String command) implements Benchmark {
    @Override
    public String columns() {
        return "native s | time under the daemon / native | " + Coverage.COLUMNS;
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        workspace.compile("busy_threads");
        workspace.shell(setUp);
        PairedSamples seconds = new PairedSamples();
        PairedSamples ratios = new PairedSamples();
        Coverage coverage;
        String cells;
        try (PrivateDaemon daemon = new PrivateDaemon(workspace, "")) {
            workspace.timeInside(daemon.launcher(), "", "timeout 5 " + command + " || [ $? = 124 ]");
            daemon.snapshot();
            coverage = new Coverage(workspace, daemon);
            for (int pair = 0; pair < pairs; pair++) {
                double plain = workspace.timeInside(List.of(), "", command).seconds();
                Period recorded = coverage.measure(() -> workspace.timeInside(daemon.launcher(), "", command));
                seconds.add(plain);
                ratios.add(recorded.seconds() / plain);
            }
            cells = coverage.cells();
        }
        coverage.replay();
        return String.format("%.1f | %s | %s", seconds.median(), ratios.withSpread(2), cells);
    }
}
