package dev.forensics.store.s3;

import dev.forensics.linux.ForensicsException;

/** The store did not do what was asked. */
public final class StoreException extends ForensicsException {
    private static final long serialVersionUID = 1L;

    public enum Kind {
        UNREACHABLE,
        NO_OBJECT,
        /** The multipart upload is gone, or lacks a part that it had taken. */
        UPLOAD_LOST,
        /** A conditional write met an object. */
        EXISTS,
        NOT_IMPLEMENTED,
        OTHER
    }

    private final Kind kind;

    StoreException(Kind kind, String message, Throwable cause) {
        super(message, cause);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
