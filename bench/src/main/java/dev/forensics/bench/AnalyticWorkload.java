package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/** Two clients of PostgreSQL, each of which has one backend add up a table again and again. */
record AnalyticWorkload(PostgresWorkload postgres) implements Workload {
    @Override
    public List<String> server(Workspace workspace, int port) throws IOException, InterruptedException {
        return postgres.server(workspace, port);
    }

    @Override
    public void fill(Workspace workspace, int port) throws IOException, InterruptedException {
        postgres.fill(workspace, port);
        PostgresWorkload.pgbench(workspace, port, "-n -t 1 -f '" + WebPoolWorkload.SOURCES + "/sales.sql'");
    }

    @Override
    public double warmUpSeconds() {
        return postgres.warmUpSeconds();
    }

    @Override
    public Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException {
        String output = PostgresWorkload.pgbench(
                workspace,
                port,
                "-n -c 2 -T " + Turn.wholeSeconds(seconds) + " -f '" + WebPoolWorkload.SOURCES + "/analytic.sql'");
        return Turn.of(
                Workspace.numberAfter("actually processed: ", output),
                Workspace.numberAfter("tps = ", output),
                Double.NaN);
    }
}
