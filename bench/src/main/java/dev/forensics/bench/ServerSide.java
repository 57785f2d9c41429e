package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/** One of two servers that take the same load in short turns. */
final class ServerSide implements Comparison.Side, AutoCloseable {
    private static final double TURN_SECONDS = 0.1;
    private static final int LOOK_MS = 5;
    private static final int MOST_LOOKS = 200;
    private static final double QUIET_CORES = 0.1;

    final LoopbackServer server;
    private final Workspace workspace;
    private final Workload workload;
    private double requests;

    ServerSide(Workspace workspace, Workload workload, List<String> wrapper) throws IOException, InterruptedException {
        this.workspace = workspace;
        this.workload = workload;
        this.server = workload.start(workspace, wrapper, List.of());
    }

    void warmUp() throws IOException, InterruptedException {
        play(workload.warmUpSeconds());
    }

    @Override
    public Turn play() throws IOException, InterruptedException {
        return play(TURN_SECONDS);
    }

    /** What the recorder does after the client has gone is added to the time, since steady load leaves no such pause. */
    private Turn play(double seconds) throws IOException, InterruptedException {
        double serverBefore = server.serviceCpuSeconds();
        double recorderBefore = server.wrapperCpuSeconds();
        Turn turn = workload.load(workspace, server.port, seconds);
        double recorderAtEnd = server.wrapperCpuSeconds();
        awaitQuiet();
        double recorderAfter = server.wrapperCpuSeconds();
        requests += turn.requests();
        return new Turn(
                turn.requests(),
                turn.seconds() + recorderAfter - recorderAtEnd,
                turn.p99Ms(),
                server.serviceCpuSeconds() - serverBefore,
                recorderAfter - recorderBefore,
                recorderAfter - recorderAtEnd);
    }

    private void awaitQuiet() throws InterruptedException {
        for (int look = 0; look < MOST_LOOKS; look++) {
            double before = cpuSeconds();
            Thread.sleep(LOOK_MS);
            if (cpuSeconds() - before < QUIET_CORES * LOOK_MS / 1e3) {
                return;
            }
        }
    }

    @Override
    public double cpuSeconds() {
        return server.liveCpuSeconds();
    }

    /** Also those that were not measured. */
    double requests() {
        return requests;
    }

    @Override
    public void close() {
        server.close();
    }
}
