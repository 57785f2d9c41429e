package dev.forensics.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;

/** The report on a 60 s window of a Redis that crashes under full load. */
record ReportBenchmark(String name) implements Benchmark {
    @Override
    public String columns() {
        return "events | seconds for the report";
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        GdbBenchmark.recordCrash(workspace);
        long events = workspace.replay().path("events").asLong();
        PairedSamples seconds = new PairedSamples();
        for (int run = 0; run < pairs; run++) {
            long startNs = System.nanoTime();
            JsonNode report = workspace.ask("report");
            seconds.add((System.nanoTime() - startNs) / 1e9);
            if (!report.has("culprit")
                    || !report.at("/last_input_of_thread/data").asText().contains("segfault")) {
                throw new IOException(
                        "the report lacks the culprit or the client's command: " + report.path("summary"));
            }
        }
        return String.format("%,d | %s", events, seconds.withSpread(1));
    }
}
