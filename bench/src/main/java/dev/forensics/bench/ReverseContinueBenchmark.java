package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;

import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.stream.DoubleStream;

/** gdb on a 60 s window of a saturated server, which is asked when one value was stored, 30 s before the crash. */
record ReverseContinueBenchmark(String name, MarkedWorkload workload) implements Benchmark {
    private static final int SECONDS_BEFORE_WRITE = 38;
    private static final int SECONDS_AFTER_WRITE = 30;
    private static final int SECONDS_IN_GDB = 40;

    @Override
    public String columns() {
        return "events | seconds to the prompt at the crash | seconds of reverse-continue to a write 30 s back";
    }

    @Override
    public double usualSeconds() {
        return SECONDS_BEFORE_WRITE + SECONDS_AFTER_WRITE + SECONDS_IN_GDB;
    }

    @Override
    public boolean hasFixedLength() {
        return true;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        String value = UUID.randomUUID().toString();
        long address = recordCrash(workspace, value);
        workspace.requireExact();
        List<String> script = List.of(
                "-ex", String.format("python ADDRESS, VALUE = %d, b'%s'", address, value),
                "-x", Workspace.program("time_reverse_continue.py"));
        List<String> command = join(GdbBenchmark.AT_CRASH, script);
        DoubleStream.Builder prompts = DoubleStream.builder();
        double[] runs = Repeats.during(SECONDS_IN_GDB, () -> {
            double startSeconds = System.currentTimeMillis() / 1e3;
            String output = workspace.run(command);
            prompts.add(Workspace.numberAfter("prompt ", output) - startSeconds);
            return Workspace.numberAfter("reached the write in ", output);
        });
        return String.format(
                "%,d | %s | %s",
                workspace.stats().path("events").asLong(),
                Interval.ofGeometricMean(prompts.build().toArray()).cell(1),
                Interval.ofGeometricMean(runs).cell(1));
    }

    /** Returns where the value lies. */
    private long recordCrash(Workspace workspace, String value) throws IOException, InterruptedException {
        List<String> recording = Workspace.recording("--window 60s --checkpoint-interval 10s");
        try (LoopbackServer server = workload.start(workspace, recording, List.of())) {
            workload.load(workspace, server.port, SECONDS_BEFORE_WRITE);
            workload.store(server.port, value);
            workload.load(workspace, server.port, SECONDS_AFTER_WRITE);
            long address = workload.find(server.process(), value);
            workspace.shell("kill -SEGV " + server.process().pid());
            server.awaitEnd();
            return address;
        }
    }
}
