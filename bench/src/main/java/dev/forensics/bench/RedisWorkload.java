package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import dev.forensics.bench.ServerBenchmark.Turn;
import java.io.IOException;
import java.util.List;

/** redis-benchmark with 50 connections. */
record RedisWorkload(String command, int pipeline, int requests) implements ServerBenchmark.Workload {
    @Override
    public List<String> server(Workspace workspace, int port) {
        return join(
                ServerBenchmark.SERVER_CORE,
                join(words("redis-server --bind 127.0.0.1 --port " + port), List.of("--save", "")));
    }

    @Override
    public Turn load(Workspace workspace, int port, double scale) throws IOException, InterruptedException {
        int count = (int) (requests * scale);
        String options = String.format("-p %d -t %s -c 50 -P %d -n %d", port, command, pipeline, count);
        String csv = workspace.run(join(ServerBenchmark.CLIENT_CORE, words("redis-benchmark --csv " + options)));
        // test, rps, avg, min, p50, p95, p99, max
        String[] cells = csv.strip()
                .lines()
                .reduce("", (earlier, later) -> later)
                .replace("\"", "")
                .split(",", -1);
        return new Turn(count, Double.parseDouble(cells[1]), Double.parseDouble(cells[6]));
    }
}
