package dev.forensics.trace.ring;

import dev.forensics.linux.ForensicsException;

/** A budget or the disk is exhausted. The call had no effect, and what was stored before can still be sealed. */
public final class RingFullException extends ForensicsException {
    private static final long serialVersionUID = 1L;

    public RingFullException(String message) {
        super(message);
    }

    public RingFullException(String message, Throwable cause) {
        super(message, cause);
    }
}
