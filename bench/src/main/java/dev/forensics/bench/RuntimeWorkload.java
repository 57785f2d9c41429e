package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.util.List;

/** The tests' HTTP server in a runtime that collects its garbage. Each request sorts and hashes 40 numbers. */
record RuntimeWorkload(String runtime, String source) implements DaemonServerBenchmark.PacedWorkload {
    private static final String PATH = "40";

    @Override
    public List<String> server(Workspace workspace, int port) throws IOException, InterruptedException {
        String file = Workspace.HOME.resolve("tests/workloads/" + source).toString();
        if (!runtime.equals("go")) {
            return List.of(runtime, file, String.valueOf(port));
        }
        workspace.run(join(words("env CGO_ENABLED=0 go build -o server" + port), List.of(file)));
        return words("./server" + port + " " + port);
    }

    @Override
    public double warmUpSeconds() {
        return 10;
    }

    @Override
    public Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException {
        return Turn.parse(
                workspace.run(words(workspace.compile("saturate") + " " + port + " " + seconds + " http " + PATH)));
    }

    @Override
    public Turn paced(Workspace workspace, int port, double seconds, double perSecond)
            throws IOException, InterruptedException {
        return Turn.parse(workspace.run(words(String.format(
                "%s %d %s %.0f %d",
                workspace.compile("paced_http"), port, PATH, perSecond, Turn.wholeSeconds(seconds)))));
    }
}
