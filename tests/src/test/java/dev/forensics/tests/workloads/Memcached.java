package dev.forensics.tests.workloads;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** memcached with four worker threads. Started as root, it drops its privileges. */
final class Memcached extends LoadedServer {
    private static final int ROUNDS = 200;

    Memcached(Path work) {
        super(work);
    }

    @Override
    public List<String> prepare() {
        return words("memcached --listen=127.0.0.1 --threads=4 --user=nobody --port=" + port);
    }

    @Override
    public long load(Duration duration) throws IOException {
        return Clients.run(duration, this::session);
    }

    private int session(int number) throws IOException {
        try (TextConnection cache = new TextConnection(port)) {
            for (int round = 0; round < ROUNDS; round++) {
                String key = "key:" + number % 64 + ":" + round;
                String value = (number + "-").repeat(1 + round);
                cache.send("set " + key + " 0 600 " + value.length(), value, "get " + key);
                cache.expect("STORED", "VALUE " + key + " 0 " + value.length(), value, "END");
            }
        }
        return 2 * ROUNDS;
    }
}
