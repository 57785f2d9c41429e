package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.util.List;

/** {@code pgbench -S} with four clients. Nothing is pinned. PostgreSQL refuses root, so root runs it as nobody. */
record PostgresWorkload() implements DaemonServerBenchmark.PacedWorkload {
    private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");
    private static final String AS_USER = IS_ROOT ? "setpriv --reuid=nobody --regid=nogroup --clear-groups " : "";

    private static String programs(Workspace workspace) throws IOException, InterruptedException {
        return workspace.shell("ls -dv /usr/lib/postgresql/*/bin | tail -n 1").strip() + "/";
    }

    @Override
    public List<String> server(Workspace workspace, int port) throws IOException, InterruptedException {
        String data = "data" + port;
        workspace.shell("mkdir " + data + (IS_ROOT ? "; chown nobody " + data : ""));
        workspace.shell(
                AS_USER + programs(workspace) + "initdb -U bench --auth=trust --no-sync --no-locale -D " + data);
        return words(AS_USER + programs(workspace) + "postgres -h 127.0.0.1 -c unix_socket_directories= -D " + data
                + " -p " + port);
    }

    static String pgbench(Workspace workspace, int port, String options) throws IOException, InterruptedException {
        return workspace.shell(
                programs(workspace) + "pgbench -h 127.0.0.1 -U bench -p " + port + " " + options + " postgres");
    }

    @Override
    public void fill(Workspace workspace, int port) throws IOException, InterruptedException {
        workspace.shell("until " + programs(workspace) + "pg_isready -q -h 127.0.0.1 -U bench -p " + port
                + "; do sleep 0.1; done");
        pgbench(workspace, port, "--initialize --quiet");
    }

    @Override
    public double warmUpSeconds() {
        return ServerMatch.SLOW_WARM_UP_SECONDS;
    }

    @Override
    public Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException {
        return select(workspace, port, "-T " + Turn.wholeSeconds(seconds));
    }

    @Override
    public Turn paced(Workspace workspace, int port, double seconds, double perSecond)
            throws IOException, InterruptedException {
        return select(workspace, port, "-T " + Turn.wholeSeconds(seconds) + " --rate " + perSecond);
    }

    /** The third field of pgbench's log is a latency in microseconds. Under --rate it counts from when it was due. */
    private static Turn select(Workspace workspace, int port, String options) throws IOException, InterruptedException {
        String output = pgbench(workspace, port, "-S -n -c 4 --log --sampling-rate 0.2 " + options);
        double[] latencies = workspace
                .shell("cut -d ' ' -f 3 pgbench_log.*; rm pgbench_log.*")
                .lines()
                .mapToDouble(Double::parseDouble)
                .sorted()
                .toArray();
        if (latencies.length == 0) {
            throw new IOException("pgbench logged no transaction: " + output);
        }
        return Turn.of(
                Workspace.numberAfter("actually processed: ", output),
                Workspace.numberAfter("tps = ", output),
                latencies[latencies.length * 99 / 100] / 1e3);
    }
}
