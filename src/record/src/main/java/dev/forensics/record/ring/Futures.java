package dev.forensics.record.ring;

import dev.forensics.linux.ForensicsException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Brings a failure from another thread back as the one line that it was. */
public final class Futures {
    private Futures() {}

    public static <T> T await(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw new ForensicsException(reason(e), e);
        }
    }

    public static String reason(Throwable failure) {
        Throwable cause = failure;
        while (cause instanceof CompletionException && cause.getCause() != null) {
            cause = cause.getCause();
        }
        return cause instanceof ForensicsException ? String.valueOf(cause.getMessage()) : "internal error: " + cause;
    }
}
