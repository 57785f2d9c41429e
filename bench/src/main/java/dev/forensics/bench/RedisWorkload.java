package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import dev.forensics.bench.ServerBenchmark.Turn;
import java.io.IOException;
import java.util.List;

/** Redis under 50 connections of redis_load.c. */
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
        String client =
                String.format("%s %d %s %d %d", workspace.compile("redis_load"), port, command, pipeline, count);
        return Turn.parse(workspace.run(join(ServerBenchmark.CLIENT_CORE, words(client))));
    }
}
