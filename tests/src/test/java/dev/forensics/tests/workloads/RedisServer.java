package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;

/** Redis with an append-only file. Under load it keeps forking, to save and to rewrite that file. */
final class RedisServer extends LoadedServer {
    private static final int ROUNDS = 200;

    RedisServer(Path work) {
        super(work);
    }

    @Override
    public List<String> prepare() {
        return words("redis-server --bind 127.0.0.1 --appendonly yes --auto-aof-rewrite-percentage 0 --port " + port);
    }

    @Override
    public long load(Duration duration) throws IOException {
        return Clients.run(duration, this::session, () -> {
            persist("BGSAVE", "+Background saving started");
            persist("BGREWRITEAOF", "+Background append only file rewriting started");
        });
    }

    private int session(int number) throws IOException {
        try (TextConnection redis = new TextConnection(port)) {
            String counter = "counter:" + number;
            for (int round = 1; round <= ROUNDS; round++) {
                String key = "key:" + number % 64 + ":" + round;
                String value = (number + "-").repeat(1 + round % 40);
                redis.send("SET " + key + " " + value + " EX 600", "GET " + key, "INCR " + counter);
                redis.expect("+OK", "$" + value.length(), value, ":" + round);
            }
            redis.send("UNLINK " + counter);
            redis.expect(":1");
        }
        return 3 * ROUNDS + 1;
    }

    private void persist(String command, String reply) throws IOException {
        try (TextConnection redis = new TextConnection(port)) {
            redis.send(command);
            redis.expect(reply);
            String state = Awaitility.await(command)
                    .atMost(PATIENCE)
                    .until(
                            () -> persistence(redis),
                            text -> text.contains("rdb_bgsave_in_progress:0")
                                    && text.contains("aof_rewrite_in_progress:0"));
            assertThat(state).contains("rdb_last_bgsave_status:ok", "aof_last_bgrewrite_status:ok");
        }
    }

    private static String persistence(TextConnection redis) throws IOException {
        redis.send("INFO persistence");
        return redis.text(Integer.parseInt(redis.line().substring(1)) + 2);
    }
}
