package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The tests' echo server on liburing, under 50 connections of redis_load.c, whose requests it sends back. */
record EchoWorkload() implements Workload {
    private static final Path SOURCE = Workspace.HOME.resolve("tests/workloads/echo.c");

    @Override
    public List<String> server(Workspace workspace, int port) throws IOException, InterruptedException {
        return join(SERVER_CORE, words(workspace.compile("echo", SOURCE.toString(), "-luring") + " " + port));
    }

    @Override
    public Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException {
        return new RedisWorkload("echo", 1).load(workspace, port, seconds);
    }
}
