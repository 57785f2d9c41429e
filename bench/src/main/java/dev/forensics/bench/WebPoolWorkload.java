package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One page of one of the pools in tests/workloads/pools. */
record WebPoolWorkload(String pool, String page) implements Workload {
    static final Path SOURCES = Workspace.HOME.resolve("tests/workloads/pools");

    /** Enough that the kernel gives some to each of nginx's workers, and few enough that no queue grows long. */
    private static final int CONNECTIONS = 16;

    private static final Pattern WRK_RESULT =
            Pattern.compile("(\\d+) requests in.*Requests/sec:\\s+([\\d.]+)", Pattern.DOTALL);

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
    public Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException {
        if (pool.equals("php-fpm")) {
            return Turn.parse(workspace.run(words(String.format(
                    "%s %d %s/site/%s %d %d",
                    workspace.compile("fastcgi_load"),
                    port,
                    homeOf(workspace, port),
                    page,
                    CONNECTIONS,
                    Turn.wholeSeconds(seconds)))));
        }
        String url = String.format("%s://127.0.0.1:%d/%s", pool.endsWith("-tls") ? "https" : "http", port, page);
        return parseWrk(workspace.run(List.of(
                "wrk",
                "-t1",
                "-c" + CONNECTIONS,
                "-d" + Turn.wholeSeconds(seconds) + "s",
                "-H",
                "Accept-Encoding: gzip",
                url)));
    }

    private static Turn parseWrk(String output) throws IOException {
        Matcher result = WRK_RESULT.matcher(output);
        if (!result.find() || output.contains("Non-2xx")) {
            throw new IOException("wrk reported: " + output);
        }
        return Turn.of(Double.parseDouble(result.group(1)), Double.parseDouble(result.group(2)), Double.NaN);
    }
}
