package dev.forensics.tests.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.util.List;

/** Debian's redis-server on a free loopback port. */
final class RedisProcess {
    final Process process;
    private final Workbench bench;
    private final String port;

    RedisProcess(Workbench bench, List<String> prefix) throws IOException {
        this.bench = bench;
        this.port = String.valueOf(Native.freePort());
        this.process = bench.start(Workbench.join(
                prefix,
                "redis-server",
                "--bind",
                "127.0.0.1",
                "--port",
                port,
                "--save",
                "",
                "--enable-debug-command",
                "local"));
        Workbench.until("Redis answers", () -> ask("PING").equals("PONG"));
    }

    String ask(String... command) throws Exception {
        return bench.run(Workbench.join(List.of("redis-cli", "-p", port), command))
                .output();
    }

    Process startLoad() throws IOException {
        return bench.start(
                List.of("redis-benchmark", "-p", port, "-q", "-l", "-c", "2", "-r", "1000", "-t", "set,get"));
    }

    /** Returns when all are answered. */
    void increment(int times) throws Exception {
        assertThat(bench.run(List.of(
                                "redis-benchmark",
                                "-p",
                                port,
                                "-q",
                                "-c",
                                "2",
                                "-n",
                                String.valueOf(times),
                                "INCR",
                                "count"))
                        .status())
                .isZero();
    }
}
