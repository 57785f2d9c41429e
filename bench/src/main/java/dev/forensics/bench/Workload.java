package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.util.List;

/** A server and its client. A single-threaded server is pinned to the first core, and its client to the second. */
interface Workload {
    List<String> SERVER_CORE = words("taskset -c 0");
    List<String> CLIENT_CORE = words("taskset -c 1");

    List<String> server(Workspace workspace, int port) throws IOException, InterruptedException;

    /** Gives a server that has just started its data. */
    default void fill(Workspace workspace, int port) throws IOException, InterruptedException {}

    default double warmUpSeconds() {
        return 0.5;
    }

    /** A client that counts in whole seconds takes at least one. */
    Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException;

    /** A wrapper stays as the server's parent, and a launcher becomes the server. Either may be empty. */
    default LoopbackServer start(Workspace workspace, List<String> wrapper, List<String> launcher)
            throws IOException, InterruptedException {
        int port = Workspace.freePort();
        LoopbackServer server =
                new LoopbackServer(workspace, wrapper, Workspace.join(launcher, server(workspace, port)), port);
        try {
            fill(workspace, port);
            return server;
        } catch (IOException e) {
            server.close();
            throw e;
        }
    }
}
