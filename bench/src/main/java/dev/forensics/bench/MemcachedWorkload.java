package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import dev.forensics.bench.ServerBenchmark.Turn;
import java.io.IOException;
import java.util.List;

/** Four worker threads under memcaslap's nine GETs to one SET, from 48 connections. Nothing is pinned. */
record MemcachedWorkload() implements ServerBenchmark.Workload {
    @Override
    public List<String> server(Workspace workspace, int port) {
        return words("memcached --listen=127.0.0.1 --threads=4 --user=nobody --port=" + port);
    }

    @Override
    public Turn load(Workspace workspace, int port, double scale) throws IOException, InterruptedException {
        String output = workspace.run(words(
                String.format("memcaslap -s 127.0.0.1:%d -T 1 -c 48 -X 100 -w 1k -t %ds", port, Turn.seconds(scale))));
        return new Turn(Workspace.numberAfter("Ops: ", output), Workspace.numberAfter("TPS: ", output), Double.NaN);
    }
}
