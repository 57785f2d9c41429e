package dev.forensics.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.stream.DoubleStream;

/** The pause for a checkpoint of a process that writes to 10,000 random pages a second. */
record PauseBenchmark(String name, int mebibytes, double usualSeconds) implements Benchmark {
    @Override
    public String columns() {
        return "pause ms";
    }

    @Override
    public boolean hasFixedLength() {
        return true;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        List<String> command =
                List.of(workspace.compile("scatter"), String.valueOf(mebibytes), String.valueOf(Math.round(seconds)));
        workspace.run(Workspace.join(Workspace.recording("--checkpoint-interval 3s"), command));
        workspace.verify();
        DoubleStream.Builder pauses = DoubleStream.builder();
        for (JsonNode checkpoint : workspace.ask("info").path("checkpoints")) {
            if (checkpoint.path("reason").asText().equals("periodic")) {
                pauses.add(checkpoint.path("pause_seconds").asDouble() * 1e3);
            }
        }
        return Interval.ofMean(pauses.build().toArray()).cell(1);
    }
}
