package dev.forensics.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;

/** The pause for a checkpoint of a process that writes to 10,000 random pages a second. */
record PauseBenchmark(String name, int mebibytes, int seconds) implements Benchmark {
    @Override
    public String columns() {
        return "pause ms";
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        List<String> command =
                List.of(workspace.compile("scatter"), String.valueOf(mebibytes), String.valueOf(seconds));
        workspace.run(Workspace.join(Workspace.recording("--checkpoint-interval 3s"), command));
        workspace.replay();
        PairedSamples pauses = new PairedSamples();
        for (JsonNode checkpoint : workspace.ask("info").path("checkpoints")) {
            if (checkpoint.path("reason").asText().equals("periodic")) {
                pauses.add(checkpoint.path("pause_seconds").asDouble() * 1e3);
            }
        }
        return pauses.withSpread(1);
    }
}
