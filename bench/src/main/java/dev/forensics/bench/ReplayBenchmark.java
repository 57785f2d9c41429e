package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;

import dev.forensics.bench.ServerBenchmark.Turn;
import java.io.IOException;
import java.util.List;

/** How long a replay takes, its start-up included, against the time for which the program ran. */
record ReplayBenchmark(String name, Recorder recorder) implements Benchmark {
    private static final int REDIS_SECONDS = 30;

    /** Leaves run.incident. */
    interface Recorder {
        /** Returns for how many seconds the program was busy. */
        double record(Workspace workspace) throws IOException, InterruptedException;
    }

    static double saturatedRedis(Workspace workspace) throws IOException, InterruptedException {
        RedisWorkload redis = new RedisWorkload("set", 1, 1_000_000);
        int port = Workspace.freePort();
        double seconds = 0;
        try (LoopbackServer server = new LoopbackServer(
                workspace, Workspace.recording("--checkpoint-interval 10s"), redis.server(workspace, port), port)) {
            while (seconds < REDIS_SECONDS) {
                Turn turn = redis.load(workspace, server.port, 1);
                seconds += turn.requests() / turn.perSecond();
            }
        }
        return seconds;
    }

    /** Two threads that make no calls, so every switch between them is a fingerprint. */
    static Recorder preempted(String loop) {
        return workspace -> {
            workspace.run(join(
                    Workspace.recording("--checkpoint-interval 1m"), List.of(workspace.compile("busy_threads"), loop)));
            return workspace.replay().path("recorded_seconds").asDouble();
        };
    }

    @Override
    public String columns() {
        return "recorded s | replay s | recorded / replay";
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        double recorded = recorder.record(workspace);
        PairedSamples seconds = new PairedSamples();
        for (int run = 0; run < Math.min(pairs, 3); run++) {
            long startNs = System.nanoTime();
            workspace.replay();
            seconds.add((System.nanoTime() - startNs) / 1e9);
        }
        return String.format("%.1f | %s | %.2f", recorded, seconds.withSpread(1), recorded / seconds.median());
    }
}
