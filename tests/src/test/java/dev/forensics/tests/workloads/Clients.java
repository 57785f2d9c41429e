package dev.forensics.tests.workloads;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Clients that work side by side for a while, each on a thread of its own. */
final class Clients {
    private static final int COUNT = 4;

    /** One connection's life. Sessions have different numbers. Returns how many replies it checked. */
    interface Session {
        int run(int number) throws IOException;
    }

    /** What an operator does to a service under load. */
    interface Chore {
        void run() throws IOException;
    }

    private Clients() {}

    static long run(Duration duration, Session session) throws IOException {
        return run(duration, session, () -> {});
    }

    /** The chore is done about once a second, and at least once. */
    static long run(Duration duration, Session session, Chore chore) throws IOException {
        long endNs = System.nanoTime() + duration.toNanos();
        List<CompletableFuture<Long>> clients = IntStream.range(0, COUNT)
                .mapToObj(first -> CompletableFuture.supplyAsync(
                        () -> repeat(session, first, endNs), task -> new Thread(task, "client-" + first).start()))
                .toList();
        try {
            do {
                pause(duration);
                chore.run();
                pause(duration);
            } while (System.nanoTime() < endNs);
        } finally {
            // No client outlives a load that fails.
            clients.forEach(client -> client.exceptionally(failure -> 0L).join());
        }
        return clients.stream().mapToLong(CompletableFuture::join).sum();
    }

    private static long repeat(Session session, int first, long endNs) {
        long replies = 0;
        try {
            for (int number = first; number == first || System.nanoTime() < endNs; number += COUNT) {
                replies += session.run(number);
            }
        } catch (IOException e) {
            throw new AssertionError("a client failed after " + replies + " replies", e);
        }
        return replies;
    }

    private static void pause(Duration load) {
        try {
            Thread.sleep(Math.min(500, load.toMillis() / 2));
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
