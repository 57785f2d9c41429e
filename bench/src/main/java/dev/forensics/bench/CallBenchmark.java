package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** What the agent adds to one call, in the CPU time of the thread that makes it (see calls.c). */
record CallBenchmark(String name, String call) implements Benchmark, Workload {
    /** More would only measure whether the recorder keeps up with a program that does nothing else. */
    private static final int CALLS_IN_A_TURN = 50_000;

    @Override
    public String columns() {
        return "native ns | added ns | of that, by the kernel's dispatch | the recorder's ns";
    }

    @Override
    public double usualSeconds() {
        return 8;
    }

    @Override
    public List<String> server(Workspace workspace, int port) throws IOException, InterruptedException {
        return join(SERVER_CORE, words(workspace.compile("calls") + " " + port + " " + call));
    }

    @Override
    public Turn load(Workspace workspace, int port, double seconds) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.getOutputStream().write((CALLS_IN_A_TURN + "\n").getBytes(StandardCharsets.US_ASCII));
            return Turn.parse(new String(socket.getInputStream().readAllBytes(), StandardCharsets.US_ASCII));
        }
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        Workload dispatching = new CallBenchmark(name, call + " dispatch");
        PairedTurns floor = ServerMatch.play(workspace, this, dispatching, List.of(), seconds / 4)
                .comparison();
        PairedTurns comparison = ServerMatch.play(workspace, this, Workspace.recording("--window 60s"), seconds * 3 / 4)
                .comparison();
        workspace.verify();
        return String.join(
                " | ",
                comparison.ofPlain(CallBenchmark::nanosecondsEach).cell(0),
                comparison.difference(CallBenchmark::nanosecondsEach).cell(0),
                floor.difference(CallBenchmark::nanosecondsEach).cell(0),
                comparison
                        .ofOther(turn -> 1e9 * turn.recorderCpuSeconds() / turn.requests())
                        .cell(0));
    }

    private static double nanosecondsEach(Turn turn) {
        return 1e9 * (turn.seconds() - turn.laggingSeconds()) / turn.requests();
    }
}
