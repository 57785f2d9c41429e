package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;

/**
 * A native and a recorded server run side by side, and take the same load in turns, so that a noisy machine slows both.
 * A single-threaded server is pinned to the first core and its client to the second. The recorder has no core of its own.
 */
record ServerBenchmark(String name, Workload workload) implements Benchmark {
    static final List<String> SERVER_CORE = words("taskset -c 0");
    static final List<String> CLIENT_CORE = words("taskset -c 1");

    /** What one turn of load achieved. */
    record Turn(double requests, double perSecond, double p99Ms) {
        /** From what the clients in bench/programs print. */
        static Turn parse(String output) throws IOException {
            return new Turn(
                    Workspace.numberAfter("requests: ", output),
                    Workspace.numberAfter("rate: ", output),
                    Workspace.numberAfter("p99: ", output));
        }

        /** For a client that counts in whole seconds. */
        static long seconds(double scale) {
            return Math.max(1, Math.round(2 * scale));
        }
    }

    /** A server and its client. */
    interface Workload {
        List<String> server(Workspace workspace, int port) throws IOException, InterruptedException;

        /** Gives a server that has just started its data. */
        default void fill(Workspace workspace, int port) throws IOException, InterruptedException {}

        default int warmUpTurns() {
            return 1;
        }

        /** A turn takes about two seconds times {@code scale}. */
        Turn load(Workspace workspace, int port, double scale) throws IOException, InterruptedException;

        /** A wrapper stays as the server's parent, and a launcher becomes the server. Either may be empty. */
        default LoopbackServer start(Workspace workspace, List<String> wrapper, List<String> launcher)
                throws IOException, InterruptedException {
            int port = Workspace.freePort();
            LoopbackServer server =
                    new LoopbackServer(workspace, wrapper, Workspace.join(launcher, server(workspace, port)), port);
            try {
                fill(workspace, port);
                return server;
            } catch (IOException e) {
                server.close();
                throw e;
            }
        }
    }

    @Override
    public String columns() {
        return "native requests/s | recorded / native | p99 ratio | server CPU µs a request, native, recorded | "
                + Baselines.COLUMNS
                + " | recorder CPU, peak MiB | rewritten | stored bytes a request | replay s / recorded s under load";
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        PairedSamples rates = new PairedSamples();
        PairedSamples ratios = new PairedSamples();
        PairedSamples latencies = new PairedSamples();
        PairedSamples nativeCost = new PairedSamples();
        PairedSamples recordedCost = new PairedSamples();
        PairedSamples recorderShare = new PairedSamples();
        double peakMebibytes;
        double requests = 0;
        double loadedSeconds = 0;
        try (LoopbackServer plain = workload.start(workspace, List.of(), List.of());
                LoopbackServer recorded =
                        workload.start(workspace, Workspace.recording("--checkpoint-interval 10s"), List.of())) {
            for (int turn = 0; turn < workload.warmUpTurns(); turn++) {
                workload.load(workspace, plain.port, 1);
                Turn warmUp = workload.load(workspace, recorded.port, 1);
                requests += warmUp.requests;
                loadedSeconds += warmUp.requests / warmUp.perSecond;
            }
            for (int pair = 0; pair < pairs; pair++) {
                Turn before = costed(workspace, plain, nativeCost);
                double recorderBefore = recorded.wrapperCpuSeconds();
                Turn after = costed(workspace, recorded, recordedCost);
                recorderShare.add(
                        100 * (recorded.wrapperCpuSeconds() - recorderBefore) * after.perSecond / after.requests);
                rates.add(before.perSecond);
                ratios.add(after.perSecond / before.perSecond);
                latencies.add(after.p99Ms / before.p99Ms);
                requests += after.requests;
                loadedSeconds += after.requests / after.perSecond;
            }
            peakMebibytes = recorded.wrapperMebibytes("VmHWM");
        }
        long startNs = System.nanoTime();
        workspace.replay();
        double replaySeconds = (System.nanoTime() - startNs) / 1e9;
        JsonNode stats = workspace.stats();
        return String.format(
                "%.0f | %s | %s | %.2f, %.2f | %s | %.0f%%, %.0f | %.3f%% | %.1f | %.1f / %.1f",
                rates.median(),
                ratios.withSpread(2),
                Double.isNaN(latencies.median()) ? "-" : String.format("%.2f", latencies.median()),
                nativeCost.median(),
                recordedCost.median(),
                Baselines.cells(workspace, wrapper -> rateUnder(workspace, wrapper) / rates.median()),
                recorderShare.median(),
                peakMebibytes,
                100
                        - 100
                                * stats.path("trapped_calls").asDouble()
                                / stats.path("events").asDouble(),
                stats.path("stored_event_bytes").asDouble() / requests,
                replaySeconds,
                loadedSeconds);
    }

    private Turn costed(Workspace workspace, LoopbackServer server, PairedSamples microseconds)
            throws IOException, InterruptedException {
        double before = server.serviceCpuSeconds();
        Turn turn = workload.load(workspace, server.port, 1);
        microseconds.add((server.serviceCpuSeconds() - before) * 1e6 / turn.requests);
        return turn;
    }

    private double rateUnder(Workspace workspace, List<String> wrapper) throws IOException, InterruptedException {
        try (LoopbackServer traced = workload.start(workspace, wrapper, List.of())) {
            return workload.load(workspace, traced.port, 0.15).perSecond;
        }
    }
}
