package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/**
 * A shell command, run natively and under a new recorder in turns. It is timed from inside the recording, so the
 * recorder's own start-up and sealing are left out. {@code setUp} runs once, and {@code reset} before each run.
 */
record CommandBenchmark(String name, String setUp, String reset, String command) implements Benchmark {
    @Override
    public String columns() {
        return "native s | time recorded / native | " + Baselines.COLUMNS;
    }

    @Override
    public double usualSeconds() {
        return 50;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        workspace.compile("busy_threads");
        workspace.compile("huge_table");
        workspace.shell(setUp);
        PairedTurns comparison = new PairedTurns();
        comparison.addSinglePairs(() -> run(workspace, List.of()), () -> runRecorded(workspace), seconds);
        workspace.verify();
        Interval plain = comparison.ofPlain(Turn::secondsEach);
        return String.join(
                " | ",
                plain.cell(2),
                comparison.ratio(Turn::secondsEach).cell(2),
                Baselines.cells(workspace, wrapper -> run(workspace, wrapper).seconds() / plain.value()));
    }

    private Turn runRecorded(Workspace workspace) throws IOException, InterruptedException {
        Turn turn = run(workspace, Workspace.recording("--checkpoint-interval 10s"));
        workspace.requireExact();
        return turn;
    }

    private Turn run(Workspace workspace, List<String> wrapper) throws IOException, InterruptedException {
        workspace.shell(reset);
        // The pause lets the recorder's JVM finish starting.
        return Turn.lasting(workspace
                .timeInside(wrapper, wrapper.isEmpty() ? "" : "sleep 2", command)
                .seconds());
    }
}
