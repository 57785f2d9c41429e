package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/** One of two servers that take the same load in short turns. */
final class ServerSide implements PairedTurns.Side, AutoCloseable {
    private static final double TURN_SECONDS = 0.1;
    private static final int LOOK_MS = 5;
    private static final int MOST_LOOKS = 200;
    private static final int MOST_LOOKS_AT_AN_END = 6000;
    private static final double QUIET_CORES = 0.1;

    /** Ends the server at either signal, and after a hangup starts it again. */
    private static final List<String> KEEPER = List.of("env", "--default-signal=HUP", "bash", "-c", """
            trap 'again=yes; kill $!' HUP
            trap 'kill $!' TERM
            again=yes
            while [[ $again ]]; do again=; "$@" & wait $!; wait; done""", "keeper");

    final LoopbackServer server;
    private final Workspace workspace;
    private final Workload workload;
    private double requests;
    private double chargedRecorderSeconds;

    ServerSide(Workspace workspace, Workload workload, List<String> wrapper) throws IOException, InterruptedException {
        this.workspace = workspace;
        this.workload = workload;
        this.server = workload.start(workspace, wrapper, KEEPER);
    }

    void warmUp() throws IOException, InterruptedException {
        play(workload.warmUpSeconds());
    }

    void restart() throws IOException, InterruptedException {
        ProcessHandle keeper = server.process();
        List<ProcessHandle> earlier = keeper.children().toList();
        workspace.shell("kill -HUP " + keeper.pid());
        for (int look = 0; earlier.stream().anyMatch(ProcessHandle::isAlive); look++) {
            if (look == MOST_LOOKS_AT_AN_END) {
                throw new IOException("the server did not stop");
            }
            Thread.sleep(LOOK_MS);
        }
        server.awaitListening();
        warmUp();
    }

    @Override
    public Turn play() throws IOException, InterruptedException {
        return play(TURN_SECONDS);
    }

    /** What the recorder does between turns is added to their time, since steady load would leave it no such pause. */
    private Turn play(double seconds) throws IOException, InterruptedException {
        double serverBefore = server.serviceCpuSeconds();
        double recorderAtStart = server.wrapperCpuSeconds();
        Turn turn = workload.load(workspace, server.port, seconds);
        double recorderInTurn = server.wrapperCpuSeconds() - recorderAtStart;
        awaitQuiet();
        double recorder = server.wrapperCpuSeconds() - chargedRecorderSeconds;
        chargedRecorderSeconds += recorder;
        requests += turn.requests();
        return new Turn(
                turn.requests(),
                turn.seconds() + recorder - recorderInTurn,
                turn.p99Ms(),
                server.serviceCpuSeconds() - serverBefore,
                recorder,
                recorder - recorderInTurn);
    }

    @Override
    public void excuseRest() {
        chargedRecorderSeconds = server.wrapperCpuSeconds();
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
