package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.workloads.LoadedServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A server's load, round after round, in the background. */
final class SteadyLoad implements AutoCloseable {
    private static final Duration ROUND = Duration.ofMillis(600);

    private final CompletableFuture<Long> replies;
    private volatile CompletableFuture<Void> round = new CompletableFuture<>();
    private volatile boolean isOver;

    /** Returns in the second round, when the server has warmed up. */
    SteadyLoad(LoadedServer server) {
        CompletableFuture<Void> first = round;
        replies = CompletableFuture.supplyAsync(() -> repeat(server), task -> new Thread(task, "load").start());
        CompletableFuture.anyOf(first, replies).join();
    }

    private long repeat(LoadedServer server) {
        long count = 0;
        while (!isOver) {
            try {
                count += server.load(ROUND);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            CompletableFuture<Void> ended = round;
            round = new CompletableFuture<>();
            ended.complete(null);
        }
        return count;
    }

    /** Waits for the end of the round that is under way. Throws if a request has failed. */
    void awaitRound() {
        CompletableFuture.anyOf(round, replies).join();
    }

    /** Ends with the round that is under way, and returns the number of all replies. Throws if a request has failed. */
    long finish() {
        isOver = true;
        assertThat(replies.join()).as("replies").isPositive();
        return replies.join();
    }

    @Override
    public void close() {
        isOver = true;
        replies.exceptionally(failure -> 0L).join();
    }
}
