package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** PostgreSQL under pgbench, and then under two analytic queries at once, whose answer must stay what it was. */
final class AnalyticPostgres extends Postgres {
    private String answer = "";

    AnalyticPostgres(Path work) {
        super(work);
    }

    private String runScript(String name) {
        return run(client("psql -X -q -v ON_ERROR_STOP=1 -d postgres", "-f", POOLS + "/" + name));
    }

    @Override
    public void awaitReady() {
        super.awaitReady();
        if (answer.isEmpty()) {
            runScript("sales.sql");
            answer = runScript("analytic.sql");
            assertThat(answer).contains("(7 rows)");
        }
    }

    private long analyzeUntil(long endNs) {
        long queries = 0;
        do {
            assertThat(runScript("analytic.sql")).isEqualTo(answer);
            queries++;
        } while (System.nanoTime() < endNs);
        return queries;
    }

    @Override
    public long load(Duration duration) {
        long transactions = super.load(duration.dividedBy(2));
        long endNs = System.nanoTime() + duration.toNanos() / 2;
        CompletableFuture<Long> other =
                CompletableFuture.supplyAsync(() -> analyzeUntil(endNs), task -> new Thread(task).start());
        return transactions + analyzeUntil(endNs) + other.join();
    }
}
