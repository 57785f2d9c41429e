package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** gdb on a 60 s window of a Redis that crashes under full load, shortly before a checkpoint is due. */
record GdbBenchmark(String name) implements Benchmark {
    private static final int LOAD_SECONDS = 68;

    @Override
    public String columns() {
        return "events | seconds to the prompt at the crash | reverse-stepi ms";
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        recordCrash(workspace);
        long events = workspace.replay().path("events").asLong();
        List<String> command = join(
                join(List.of(Workspace.FORENSICS), words("replay run.incident --gdb --at crash -- -nx -batch -x")),
                List.of(Workspace.HOME.resolve("bench/programs/time_gdb.py").toString()));
        PairedSamples prompts = new PairedSamples();
        PairedSamples steps = new PairedSamples();
        for (int run = 0; run < pairs; run++) {
            double startSeconds = System.currentTimeMillis() / 1e3;
            for (List<String> line :
                    workspace.run(command).lines().map(Workspace::words).toList()) {
                if (line.get(0).equals("prompt")) {
                    prompts.add(Double.parseDouble(line.get(1)) - startSeconds);
                } else if (line.get(0).equals("step")) {
                    steps.add(Double.parseDouble(line.get(1)) * 1e3);
                }
            }
        }
        return String.format("%,d | %s | %s", events, prompts.withSpread(1), steps.withSpread(0));
    }

    static void recordCrash(Workspace workspace) throws IOException, InterruptedException {
        int port = Workspace.freePort();
        List<String> redis =
                join(new RedisWorkload("set", 1, 0).server(workspace, port), words("--enable-debug-command yes"));
        try (LoopbackServer server = new LoopbackServer(workspace, Workspace.recording("--window 60s"), redis, port)) {
            Process load = workspace.start(
                    join(
                            ServerBenchmark.CLIENT_CORE,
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
