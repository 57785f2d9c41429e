package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.util.List;
import java.util.stream.DoubleStream;

/** What observed events cost the daemon, from a program that makes calls at a steady rate (see steady_calls.c). */
record ObservedCostBenchmark(String name, int threads, int callsPerSecond) implements Benchmark {
    private static final long TURN_MS = 10_000;
    private static final double MEBIBYTE = 1 << 20;

    @Override
    public String columns() {
        return "observed events/s | lost | daemon CPU s a million | MiB a million, raw and stored"
                + " | daemon peak MiB | MiB of buffers in the service";
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        int port = Workspace.freePort();
        List<String> program =
                words(String.format("%s %d %d %d", workspace.compile("steady_calls"), port, threads, callsPerSecond));
        try (PrivateDaemon daemon = new PrivateDaemon(workspace, "mode: observe");
                LoopbackServer server =
                        new LoopbackServer(workspace, List.of(), join(daemon.launcher(), program), port)) {
            Thread.sleep(TURN_MS);
            String sizes = sizesPerMillion(daemon);
            DoubleStream.Builder rates = DoubleStream.builder();
            double[] cpuSeconds = Repeats.during(seconds, () -> {
                double eventsBefore = observedEvents(daemon);
                double cpuBefore = daemon.cpuSeconds();
                long startNs = System.nanoTime();
                Thread.sleep(TURN_MS);
                double events = observedEvents(daemon) - eventsBefore;
                rates.add(events / Period.since(startNs).seconds());
                return (daemon.cpuSeconds() - cpuBefore) * 1e6 / events;
            });
            JsonNode service = daemon.service();
            double lost = service.path("lost_events").asDouble();
            return String.format(
                    "%s | %.1f%% | %s | %s | %.0f | %.0f",
                    Interval.ofMean(rates.build().toArray()).cell(0),
                    100 * lost / (lost + service.path("observed_events").asDouble()),
                    Interval.ofMean(cpuSeconds).cell(2),
                    sizes,
                    daemon.peakMebibytes(),
                    server.mebibytes("RssShmem"));
        }
    }

    private static double observedEvents(PrivateDaemon daemon) throws IOException, InterruptedException {
        JsonNode service = daemon.service();
        if (service.path("observed_events").asLong() == 0
                || service.path("gaps").asLong() != 0) {
            throw new IOException("the program was not observed throughout: " + service);
        }
        return service.path("observed_events").asDouble();
    }

    /** Only while the window still holds every event. */
    private static String sizesPerMillion(PrivateDaemon daemon) throws IOException, InterruptedException {
        double millions = observedEvents(daemon) / 1e6;
        try (IncidentFile file = IncidentFile.open(daemon.snapshot())) {
            List<ChunkRef> chunks = file.chunks().stream()
                    .filter(chunk -> chunk.kind() == ChunkKind.OBSERVED)
                    .toList();
            return String.format(
                    "%.0f, %.0f",
                    chunks.stream().mapToLong(ChunkRef::length).sum() / MEBIBYTE / millions,
                    chunks.stream().mapToLong(ChunkRef::storedLength).sum() / MEBIBYTE / millions);
        }
    }
}
