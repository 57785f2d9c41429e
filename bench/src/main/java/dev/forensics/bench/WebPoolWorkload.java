package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import dev.forensics.bench.ServerBenchmark.Turn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** One page of one of the pools in tests/workloads/pools. */
record WebPoolWorkload(String pool, String page) implements ServerBenchmark.Workload {
    static final Path SOURCES = Workspace.HOME.resolve("tests/workloads/pools");

    /** Enough that the kernel gives some to each of nginx's workers, and few enough that no queue grows long. */
    private static final int CONNECTIONS = 16;

    @Override
    public List<String> server(Workspace workspace, int port) throws IOException, InterruptedException {
        Path home = Files.createDirectory(homeOf(workspace, port));
        return workspace
                .run(List.of("env", "-C", home.toString(), SOURCES + "/prepare", pool, String.valueOf(port)))
                .lines()
                .toList();
    }

    private static Path homeOf(Workspace workspace, int port) {
        return workspace.directory.resolve("pool" + port);
    }

    @Override
    public Turn load(Workspace workspace, int port, double scale) throws IOException, InterruptedException {
        if (pool.equals("php-fpm")) {
            return Turn.parse(workspace.run(words(String.format(
                    "%s %d %s/site/%s %d %d",
                    workspace.compile("fastcgi_load"),
                    port,
                    homeOf(workspace, port),
                    page,
                    CONNECTIONS,
                    Turn.seconds(scale)))));
        }
        return Wrk.run(
                workspace,
                List.of("wrk", "-c" + CONNECTIONS, "-H", "Accept-Encoding: gzip"),
                String.format("%s://127.0.0.1:%d/%s", pool.endsWith("-tls") ? "https" : "http", port, page),
                scale);
    }
}
