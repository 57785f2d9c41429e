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
    public double usualSeconds() {
        return 120;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        workspace.compile("busy_threads");
        workspace.shell(setUp);
        PairedTurns comparison = new PairedTurns();
        Coverage coverage;
        String cells;
        try (PrivateDaemon daemon = new PrivateDaemon(workspace, "")) {
            workspace.timeInside(daemon.launcher(), "", "timeout 5 " + command + " || [ $? = 124 ]");
            daemon.snapshot();
            coverage = new Coverage(workspace, daemon);
            comparison.addSinglePairs(
                    () -> Turn.lasting(
                            workspace.timeInside(List.of(), "", command).seconds()),
                    () -> Turn.lasting(coverage.measure(() -> workspace.timeInside(daemon.launcher(), "", command))
                            .seconds()),
                    seconds);
            cells = coverage.cells();
        }
        coverage.replay();
        return String.join(
                " | ",
                comparison.ofPlain(Turn::secondsEach).cell(1),
                comparison.ratio(Turn::secondsEach).cell(2),
                cells);
    }
}
