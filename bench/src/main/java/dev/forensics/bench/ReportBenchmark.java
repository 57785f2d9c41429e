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
    public double usualSeconds() {
        return GdbBenchmark.LOAD_SECONDS + GdbBenchmark.ASKING_SECONDS;
    }

    @Override
    public boolean hasFixedLength() {
        return true;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        GdbBenchmark.recordCrash(workspace);
        long events = workspace.replay().path("events").asLong();
        double[] times = Repeats.during(GdbBenchmark.ASKING_SECONDS, () -> {
            long startNs = System.nanoTime();
            JsonNode report = workspace.ask("report");
            if (!report.has("culprit")
                    || !report.at("/last_input_of_thread/data").asText().contains("segfault")) {
                throw new IOException(
                        "the report lacks the culprit or the client's command: " + report.path("summary"));
            }
            return Period.since(startNs).seconds();
        });
        return String.format("%,d | %s", events, Interval.ofGeometricMean(times).cell(1));
    }
}
