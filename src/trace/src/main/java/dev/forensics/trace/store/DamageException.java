package dev.forensics.trace.store;

import java.io.IOException;

/** Stored bytes break the format. The message is a clause, to which the catcher adds the file and the fix. */
final class DamageException extends IOException {
    private static final long serialVersionUID = 1L;

    DamageException(String message) {
        super(message);
    }

    DamageException(String message, Throwable cause) {
        super(message, cause);
    }
}
