package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.util.List;

/** Redis under 50 connections of redis_load.c. */
record RedisWorkload(String command, int pipeline) implements Workload {
    @Override
    public List<String> server(Workspace workspace, int port) {
        return join(SERVER_CORE, join(words("redis-server --bind 127.0.0.1 --port " + port), List.of("--save", "")));
    }

    @Override
    public Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException {
        String client =
                String.format("%s %d %s %d %f", workspace.compile("redis_load"), port, command, pipeline, seconds);
        return Turn.parse(workspace.run(join(CLIENT_CORE, words(client))));
    }
}
