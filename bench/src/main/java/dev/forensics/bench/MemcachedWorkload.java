package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.util.List;

/** Four worker threads under nine GETs to one SET. Nothing is pinned. */
record MemcachedWorkload() implements Workload {
    @Override
    public List<String> server(Workspace workspace, int port) {
        return words("memcached --listen=127.0.0.1 --threads=4 --user=nobody --port=" + port);
    }

    @Override
    public Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException {
        return Turn.parse(
                workspace.run(words(workspace.compile("saturate") + " " + port + " " + seconds + " memcached")));
    }
}
