package dev.forensics.bench;

import dev.forensics.bench.ServerBenchmark.Turn;
import dev.forensics.bench.ServerBenchmark.Workload;
import java.io.IOException;
import java.util.List;

/** A native server and one under a daemon with default settings, which take the same load in turns. */
record DaemonServerBenchmark(String name, Workload workload, Demand demand) implements Benchmark {
    /** Twelve seconds, which is more than the time between checkpoints. */
    private static final double TURN_SCALE = 6;

    private static final int LEAST_WARM_UP_TURNS = 2;

    /** A workload whose client can keep to a rate, however long the answers take. */
    interface PacedWorkload extends Workload {
        Turn paced(Workspace workspace, int port, double scale, double perSecond)
                throws IOException, InterruptedException;
    }

    interface Load {
        Turn on(int port, double scale) throws IOException, InterruptedException;
    }

    /** Chooses the load, once the native server is warm. */
    interface Demand {
        Load choose(Workspace workspace, int nativePort) throws IOException, InterruptedException;
    }

    static DaemonServerBenchmark atPeak(String name, Workload workload) {
        return new DaemonServerBenchmark(
                name, workload, (workspace, nativePort) -> (port, scale) -> workload.load(workspace, port, scale));
    }

    static DaemonServerBenchmark atAFifth(String name, PacedWorkload workload) {
        return new DaemonServerBenchmark(name, workload, (workspace, nativePort) -> {
            double perSecond = workload.load(workspace, nativePort, 2).perSecond() / 5;
            return (port, scale) -> workload.paced(workspace, port, scale, perSecond);
        });
    }

    @Override
    public String columns() {
        return "native requests/s | under the daemon / native | p99 ratio | " + Coverage.COLUMNS;
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        Coverage coverage;
        String row;
        try (PrivateDaemon daemon = new PrivateDaemon(workspace, "");
                LoopbackServer plain = workload.start(workspace, List.of(), List.of());
                LoopbackServer recorded = workload.start(workspace, List.of(), daemon.launcher())) {
            for (int turn = 0; turn < Math.max(workload.warmUpTurns(), LEAST_WARM_UP_TURNS); turn++) {
                workload.load(workspace, recorded.port, 1);
                workload.load(workspace, plain.port, 1);
            }
            Load load = demand.choose(workspace, plain.port);
            load.on(recorded.port, 1);
            // As after each measured turn. It also fails early if nothing is being recorded.
            daemon.snapshot();
            coverage = new Coverage(workspace, daemon);
            row = compare(load, plain, recorded, coverage, pairs) + " | " + coverage.cells();
        }
        if (!coverage.hasCheckpoint()) {
            throw new IOException("no checkpoint fell in the measured time, so this does not count: " + row);
        }
        coverage.replay();
        return row;
    }

    private static String compare(
            Load load, LoopbackServer plain, LoopbackServer recorded, Coverage coverage, int pairs)
            throws IOException, InterruptedException {
        PairedSamples rates = new PairedSamples();
        PairedSamples ratios = new PairedSamples();
        PairedSamples latencies = new PairedSamples();
        for (int pair = 0; pair < pairs; pair++) {
            Turn before = load.on(plain.port, TURN_SCALE);
            coverage.measure(() -> {
                long startNs = System.nanoTime();
                Turn after = load.on(recorded.port, TURN_SCALE);
                rates.add(before.perSecond());
                ratios.add(after.perSecond() / before.perSecond());
                latencies.add(after.p99Ms() / before.p99Ms());
                // The client's start and its summing up are no load.
                return new Period(startNs, startNs + (long) (after.requests() / after.perSecond() * 1e9));
            });
        }
        return String.format("%.0f | %s | %s", rates.median(), ratios.withSpread(2), latencies.withSpread(2));
    }
}
