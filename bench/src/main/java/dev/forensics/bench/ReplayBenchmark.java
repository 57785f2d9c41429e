package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.stream.DoubleStream;

/** How long a replay takes on one core, against the time that was recorded. */
record ReplayBenchmark(String name, Recorder recorder) implements Benchmark {
    private static final int CHECKPOINT_SECONDS = 10;
    private static final List<String> RECORDING =
            Workspace.recording("--checkpoint-interval " + CHECKPOINT_SECONDS + "s");

    /** A replay that is slower than this is given up, so that one row cannot use the time of all. */
    private static final int WORST_RATIO = 10;

    /** Leaves run.incident, of a program that was busy throughout. */
    interface Recorder {
        /** Returns the CPU seconds that the program used. */
        double record(Workspace workspace, double seconds) throws IOException, InterruptedException;
    }

    static Recorder saturated(Workload workload) {
        return (workspace, seconds) -> {
            try (LoopbackServer server = workload.start(workspace, RECORDING, List.of())) {
                workload.load(workspace, server.port, seconds);
                return server.serviceCpuSeconds();
            }
        };
    }

    /** Replay begins at a JVM's first periodic checkpoint. */
    static Recorder afterJvmStart(Recorder recorder) {
        return (workspace, seconds) -> recorder.record(workspace, CHECKPOINT_SECONDS + seconds);
    }

    /** Two threads that make no calls, so every switch between them is a fingerprint. */
    static Recorder busyThreads(String loop) {
        return (workspace, seconds) -> record(workspace, List.of(workspace.compile("busy_threads"), loop));
    }

    static double parallelStream(Workspace workspace, double seconds) throws IOException, InterruptedException {
        workspace.run(List.of("javac", "-d", ".", Workspace.program("ParallelStream.java")));
        return record(workspace, words("java -cp . ParallelStream " + seconds));
    }

    private static double record(Workspace workspace, List<String> command) throws IOException, InterruptedException {
        String timed = "TIMEFORMAT='user: %U system: %S'; { time \"$@\"; } 2>&1";
        String output =
                workspace.run(join(join(RECORDING, List.of("env", "LC_ALL=C", "bash", "-c", timed, "-")), command));
        return Workspace.numberAfter("user: ", output) + Workspace.numberAfter("system: ", output);
    }

    @Override
    public String columns() {
        return "recorded s | cores used | events | replay / recorded, on one core | without the JVM's start";
    }

    /** Half of it is for recording. */
    @Override
    public double usualSeconds() {
        return 16;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        double cpuSeconds = recorder.record(workspace, Math.max(1, seconds / 2));
        JsonNode stats = workspace.stats();
        double recorded = workspace.recordedSeconds();
        String start = String.format(
                "%.1f | %.2f | %,d | ",
                recorded,
                cpuSeconds / workspace.windowSeconds(),
                stats.path("events").asLong());
        if (!workspace.options.replays()) {
            return start + "- | -";
        }
        DoubleStream.Builder inside = DoubleStream.builder();
        try {
            double[] whole = Repeats.during(seconds / 2, () -> {
                long startNs = System.nanoTime();
                JsonNode result = workspace.replay(Workload.SERVER_CORE, WORST_RATIO * recorded);
                inside.add(result.required("replay_seconds").asDouble() / recorded);
                return Period.since(startNs).seconds() / recorded;
            });
            return start + Interval.ofGeometricMean(whole).cell(2) + " | "
                    + Interval.ofGeometricMean(inside.build().toArray()).cell(2);
        } catch (Workspace.TooSlowException e) {
            return start + "over " + WORST_RATIO + " | -";
        }
    }
}
