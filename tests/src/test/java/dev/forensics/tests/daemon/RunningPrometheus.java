package dev.forensics.tests.daemon;

import dev.forensics.tests.support.Native;
import java.nio.file.Files;
import java.util.List;

/** Debian's Prometheus, which scrapes a daemon every second. */
final class RunningPrometheus {
    final Process process;
    private final Workbench bench;
    private final String address;

    RunningPrometheus(Workbench bench, RunningDaemon daemon) throws Exception {
        this.bench = bench;
        this.address = "127.0.0.1:" + Native.freePort();
        Files.writeString(
                bench.directory.resolve("prometheus.yml"),
                "scrape_configs: [{job_name: forensics, scrape_interval: 1s, static_configs: [{targets: ['"
                        + daemon.address() + "']}]}]");
        this.process = bench.start(List.of(
                "prometheus",
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=tsdb",
                "--web.listen-address=" + address));
    }

    void awaitValue(String query, int value) {
        Workbench.until(
                query + " is " + value,
                () -> bench.run(List.of("promtool", "query", "instant", "http://" + address, query))
                        .output()
                        .contains("=> " + value + " "));
    }
}
