package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.DoubleStream;

/** gdb on a 60 s window of a Redis that crashes under full load, shortly before a checkpoint is due. */
record GdbBenchmark(String name) implements Benchmark {
    static final int LOAD_SECONDS = 68;
    static final int ASKING_SECONDS = 40;
    static final List<String> AT_CRASH =
            join(List.of(Workspace.FORENSICS), words("replay run.incident --gdb --at crash -- -nx -batch"));

    @Override
    public String columns() {
        return "events | seconds to the prompt at the crash | reverse-stepi ms";
    }

    @Override
    public double usualSeconds() {
        return LOAD_SECONDS + ASKING_SECONDS;
    }

    @Override
    public boolean hasFixedLength() {
        return true;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        recordCrash(workspace);
        long events = workspace.replay().path("events").asLong();
        List<String> command = join(AT_CRASH, List.of("-x", Workspace.program("time_gdb.py")));
        DoubleStream.Builder prompts = DoubleStream.builder();
        double[] steps = Repeats.during(ASKING_SECONDS, () -> {
            double startSeconds = System.currentTimeMillis() / 1e3;
            String output = workspace.run(command);
            prompts.add(Workspace.numberAfter("prompt ", output) - startSeconds);
            return Workspace.numberAfter("mean step ", output) * 1e3;
        });
        return String.format(
                "%,d | %s | %s",
                events,
                Interval.ofGeometricMean(prompts.build().toArray()).cell(1),
                Interval.ofGeometricMean(steps).cell(0));
    }

    static void recordCrash(Workspace workspace) throws IOException, InterruptedException {
        int port = Workspace.freePort();
        List<String> redis =
                join(new RedisWorkload("set", 1).server(workspace, port), words("--enable-debug-command yes"));
        try (LoopbackServer server = new LoopbackServer(workspace, Workspace.recording("--window 60s"), redis, port)) {
            Process load = workspace.start(
                    join(
                            Workload.CLIENT_CORE,
                            words("redis-benchmark -q -t set -r 100000 -n 2000000000 -p " + server.port)),
                    new File("/dev/null"));
            try {
                if (load.waitFor(LOAD_SECONDS, TimeUnit.SECONDS)) {
                    throw new IOException("redis-benchmark ended early");
                }
                workspace.shell("redis-cli -p " + server.port + " debug segfault || true");
            } finally {
                load.destroyForcibly().waitFor();
            }
        }
    }
}
