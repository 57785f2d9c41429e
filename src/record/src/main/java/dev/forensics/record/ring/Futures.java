package dev.forensics.record.ring;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;

/** Brings a failure from another thread back as the one line that it was. */
public final class Futures {
    static final String OUT_OF_MEMORY = "the recorder ran out of memory. Raise -Xmx in FORENSICS_JAVA_OPTS.";

    private static final Logger LOG = Log.of(Futures.class);
    private static final int SHOWN_FRAMES = 3;

    private Futures() {}

    public static <T> T await(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            logIfInternal(Objects.requireNonNullElse(e.getCause(), e));
            throw new ForensicsException(reason(e), e);
        }
    }

    /** Once a failure has become one line, nobody can tell that it deserves a stack trace. */
    static void logIfInternal(Throwable failure) {
        if (!(failure instanceof ForensicsException)) {
            LOG.error("error in the recorder: {}", reason(failure), failure);
        }
    }

    public static String reason(Throwable failure) {
        Throwable cause = failure;
        while (cause instanceof CompletionException && cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof ForensicsException) {
            return String.valueOf(cause.getMessage());
        } else if (cause instanceof OutOfMemoryError) {
            return OUT_OF_MEMORY;
        }
        return Stream.of(cause.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("dev.forensics."))
                .limit(SHOWN_FRAMES)
                .map(frame -> " at " + frame.getFileName() + ":" + frame.getLineNumber())
                .collect(Collectors.joining("", "internal error: " + cause, ""));
    }
}
