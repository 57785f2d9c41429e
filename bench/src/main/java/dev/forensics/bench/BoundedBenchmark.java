package dev.forensics.bench;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** The ring's size and the recorder's memory, minute by minute, beside a Redis that takes 50,000 random SETs a second. */
record BoundedBenchmark(String name) implements Benchmark {
    private static final int MINUTES = 5;
    private static final int BATCHES_PER_SECOND = 500;
    private static final int BATCH = 100;
    private static final int KEYS = 100_000;

    @Override
    public String columns() {
        return "disk MiB, resident MiB after 1 minute | after 2 | after 3 | after 4 | after 5";
    }

    @Override
    public double usualSeconds() {
        return 60 * MINUTES;
    }

    @Override
    public boolean hasFixedLength() {
        return true;
    }

    @Override
    public String measure(Workspace workspace, double seconds) throws IOException, InterruptedException {
        int port = Workspace.freePort();
        List<String> cells = new ArrayList<>();
        List<String> redis = new RedisWorkload("set", 1).server(workspace, port);
        try (LoopbackServer server = new LoopbackServer(
                        workspace, Workspace.recording("--window 3s --checkpoint-interval 1s"), redis, port);
                Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            Random random = new Random(1);
            for (int minute = 0; minute < MINUTES; minute++) {
                load(socket, random, 50);
                // The ring breathes with its segments, so the highest of the minute's last seconds counts.
                double disk = 0;
                for (int second = 0; second < 10; second++) {
                    load(socket, random, 1);
                    disk = Math.max(disk, Double.parseDouble(workspace.shell("du -sk . | cut -f1")) / 1024);
                }
                cells.add(String.format("%.0f, %.0f", disk, server.wrapperMebibytes("VmRSS")));
            }
        }
        workspace.replay();
        return String.join(" | ", cells);
    }

    private static void load(Socket socket, Random random, int seconds) throws IOException {
        OutputStream out = socket.getOutputStream();
        long startNs = System.nanoTime();
        for (long batch = 0; batch < (long) seconds * BATCHES_PER_SECOND; batch++) {
            StringBuilder requests = new StringBuilder();
            for (int i = 0; i < BATCH; i++) {
                requests.append("SET key:")
                        .append(random.nextInt(KEYS))
                        .append(' ')
                        .append(random.nextLong())
                        .append("\r\n");
            }
            out.write(requests.toString().getBytes(StandardCharsets.US_ASCII));
            socket.getInputStream().skipNBytes((long) BATCH * "+OK\r\n".length());
            LockSupport.parkNanos(startNs + batch * 1_000_000_000 / BATCHES_PER_SECOND - System.nanoTime());
        }
    }
}
