package dev.forensics.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A native server and one under a daemon with default settings, which take the same load in turns. */
record DaemonServerBenchmark(String name, Workload workload, Demand demand) implements Benchmark {
    /** Turns are long here, since every rest lets the daemon return to exactness. Each has a checkpoint. */
    private static final double TURN_SECONDS = 12;

    private static final double LEAST_WARM_UP_SECONDS = 4;

    /** A workload whose client can keep to a rate, however long the answers take. */
    interface PacedWorkload extends Workload {
        Turn paced(Workspace workspace, int port, double seconds, double perSecond)
                throws IOException, InterruptedException;
    }

    interface Load {
        Turn on(int port, double seconds) throws IOException, InterruptedException;
    }

    /** Chooses the load, once the native server is warm. */
    interface Demand {
        Load choose(Workspace workspace, int nativePort) throws IOException, InterruptedException;
    }

    static DaemonServerBenchmark atPeak(String name, Workload workload) {
        return new DaemonServerBenchmark(
                name, workload, (workspace, nativePort) -> (port, seconds) -> workload.load(workspace, port, seconds));
    }

    static DaemonServerBenchmark atAFifth(String name, PacedWorkload workload) {
        return new DaemonServerBenchmark(name, workload, (workspace, nativePort) -> {
            double perSecond = workload.load(workspace, nativePort, 4).perSecond() / 5;
            return (port, seconds) -> workload.paced(workspace, port, seconds, perSecond);
        });
    }

    @Override
    public String columns() {
        return "native requests/s | under the daemon / native | p99 ratio | " + Coverage.COLUMNS;
    }

    @Override
    public double usualSeconds() {
        return 120;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        Coverage coverage;
        String row;
        try (PrivateDaemon daemon = new PrivateDaemon(workspace, "");
                LoopbackServer plain = workload.start(workspace, List.of(), List.of());
                LoopbackServer recorded = workload.start(workspace, List.of(), daemon.launcher())) {
            double warmUpSeconds = Math.max(workload.warmUpSeconds(), LEAST_WARM_UP_SECONDS);
            workload.load(workspace, recorded.port, warmUpSeconds);
            workload.load(workspace, plain.port, warmUpSeconds);
            Load load = demand.choose(workspace, plain.port);
            load.on(recorded.port, 2);
            // As after each measured turn. It also fails early if nothing is being recorded.
            daemon.snapshot();
            coverage = new Coverage(workspace, daemon);
            row = compare(load, plain, recorded, coverage, seconds) + " | " + coverage.cells();
        }
        if (!coverage.hasCheckpoint()) {
            throw new IOException("no checkpoint fell in the measured time, so this does not count: " + row);
        }
        coverage.replay();
        return row;
    }

    private static String compare(
            Load load, LoopbackServer plain, LoopbackServer recorded, Coverage coverage, double seconds)
            throws IOException, InterruptedException {
        PairedTurns comparison = new PairedTurns();
        comparison.addSinglePairs(
                () -> load.on(plain.port, TURN_SECONDS), () -> playCovered(load, recorded, coverage), seconds);
        return String.join(
                " | ",
                comparison.ofPlain(Turn::perSecond).cell(0),
                comparison.ratio(Turn::perSecond).cell(2),
                comparison.ratio(Turn::p99Ms).cell(2));
    }

    private static Turn playCovered(Load load, LoopbackServer recorded, Coverage coverage)
            throws IOException, InterruptedException {
        List<Turn> played = new ArrayList<>();
        coverage.measure(() -> {
            long startNs = System.nanoTime();
            played.add(load.on(recorded.port, TURN_SECONDS));
            // The client's start and its summing up are no load.
            return new Period(startNs, startNs + (long) (played.get(0).seconds() * 1e9));
        });
        return played.get(0);
    }
}
