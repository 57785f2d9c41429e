package dev.forensics.daemon.host;

import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.CompletionException;

/** Exceptions as one line for a person. */
public final class Failures {
    private Failures() {}

    public static String reason(Throwable failure) {
        if (failure instanceof NoSuchFileException) {
            return "no such file or directory";
        } else if (failure instanceof AccessDeniedException) {
            return "permission denied";
        } else if (failure instanceof FileAlreadyExistsException) {
            return "a file is in the way";
        } else if (failure instanceof FileSystemException refusal && refusal.getReason() != null) {
            return refusal.getReason();
        } else if (failure instanceof CompletionException && failure.getCause() != null) {
            return reason(failure.getCause());
        }
        boolean isExpected =
                failure instanceof ForensicsException || failure instanceof Refusal || failure instanceof IOException;
        return isExpected && failure.getMessage() != null ? failure.getMessage() : failure.toString();
    }

    /** "cannot {@code action}: reason". */
    public static ForensicsException cannot(String action, Throwable cause) {
        return new ForensicsException("cannot " + action + ": " + reason(cause), cause);
    }
}
