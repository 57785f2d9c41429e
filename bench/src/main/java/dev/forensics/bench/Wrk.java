package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import dev.forensics.bench.ServerBenchmark.Turn;
import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** HTTP load, by default from 50 connections. */
final class Wrk {
    private static final Pattern RESULT = Pattern.compile(
            "99%\\s+([\\d.]+)(us|ms|s).*?(\\d+) requests in.*Requests/sec:\\s+([\\d.]+)", Pattern.DOTALL);

    private Wrk() {}

    static Turn load(Workspace workspace, List<String> pinning, int port, String path, double scale)
            throws IOException, InterruptedException {
        return run(workspace, join(pinning, words("wrk -c50")), "http://127.0.0.1:" + port + "/" + path, scale);
    }

    static Turn run(Workspace workspace, List<String> wrk, String url, double scale)
            throws IOException, InterruptedException {
        String output = workspace.run(join(wrk, words("-t1 --latency -d" + Turn.seconds(scale) + "s " + url)));
        Matcher result = RESULT.matcher(output);
        if (!result.find() || output.contains("Non-2xx")) {
            throw new IOException("wrk reported: " + output);
        }
        double unitMs = result.group(2).equals("us") ? 1e-3 : result.group(2).equals("ms") ? 1 : 1e3;
        return new Turn(
                Double.parseDouble(result.group(3)),
                Double.parseDouble(result.group(4)),
                Double.parseDouble(result.group(1)) * unitMs);
    }
}
