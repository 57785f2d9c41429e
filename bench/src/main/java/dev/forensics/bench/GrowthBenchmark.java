package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/**
 * What grows when one size of a steady program (see grow.c) is ten times larger. The replay gets a heap of 64 MiB,
 * which is less than the larger incidents.
 */
record GrowthBenchmark(String name, IntFunction<Shape> shapeAt) implements Benchmark {
    /** It runs for a little longer than its window. */
    record Shape(int windowSeconds, int mebibytes, int threads, int connections) {}

    @Override
    public String columns() {
        return "recorder CPU s | recorder peak MiB | incident MiB | replay s";
    }

    @Override
    public double usualSeconds() {
        return 40;
    }

    @Override
    public boolean hasFixedLength() {
        return true;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        List<Double> small = costs(workspace, shapeAt.apply(1));
        List<Double> large = costs(workspace, shapeAt.apply(10));
        List<String> cells = new ArrayList<>();
        for (int i = 0; i < small.size(); i++) {
            cells.add(String.format("%.1f to %.1f", small.get(i), large.get(i)));
        }
        return String.join(" | ", cells);
    }

    private static List<Double> costs(Workspace workspace, Shape shape) throws IOException, InterruptedException {
        int port = Workspace.freePort();
        List<String> command = words(String.format(
                "%s %d %d %d %d", workspace.compile("grow"), port, shape.mebibytes, shape.threads, shape.connections));
        List<String> recording = Workspace.recording("--checkpoint-interval 2s --window " + shape.windowSeconds + "s");
        double cpuSeconds;
        double peakMebibytes;
        try (LoopbackServer server = new LoopbackServer(workspace, recording, command, port)) {
            Thread.sleep((shape.windowSeconds + 4) * 1000L);
            cpuSeconds = server.wrapperCpuSeconds();
            peakMebibytes = server.wrapperMebibytes("VmHWM");
        }
        workspace.replay();
        double replaySeconds = workspace.time(
                List.of("env", "FORENSICS_JAVA_OPTS=-Xmx64m", Workspace.FORENSICS, "replay", "run.incident"));
        return List.of(
                cpuSeconds,
                peakMebibytes,
                Files.size(workspace.directory.resolve("run.incident")) / 1048576.0,
                replaySeconds);
    }
}
