package dev.forensics.tests.harm;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Runs a step for many items side by side, since most of it is waiting. */
final class Workers {
    interface Step<T, R> {
        R apply(T item) throws IOException;
    }

    private Workers() {}

    /** Every step has ended by the time that a failure is thrown. */
    static <T, R> List<R> map(List<T> items, int threads, Step<T, R> step) {
        ExecutorService pool = Executors.newFixedThreadPool(Math.max(1, threads));
        List<CompletableFuture<R>> results = items.stream()
                .map(item -> CompletableFuture.supplyAsync(() -> apply(step, item), pool))
                .toList();
        pool.shutdown();
        CompletableFuture.allOf(results.toArray(CompletableFuture[]::new)).join();
        return results.stream().map(CompletableFuture::join).toList();
    }

    private static <T, R> R apply(Step<T, R> step, T item) {
        try {
            return step.apply(item);
        } catch (IOException e) {
            throw new UncheckedIOException(item.toString(), e);
        }
    }
}
