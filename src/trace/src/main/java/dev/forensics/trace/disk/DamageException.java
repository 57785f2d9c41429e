package dev.forensics.trace.disk;

import java.io.IOException;

/** Stored bytes break the format. The message is a clause, to which the catcher adds the file and the fix. */
public final class DamageException extends IOException {
    private static final long serialVersionUID = 1L;

    public DamageException(String message) {
        super(message);
    }

    public DamageException(String message, Throwable cause) {
        super(message, cause);
    }
}
