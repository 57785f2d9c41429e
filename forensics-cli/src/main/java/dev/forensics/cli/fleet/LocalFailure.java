package dev.forensics.cli.fleet;

import dev.forensics.linux.ForensicsException;

/** This machine is at fault, and not the incident: another worker may well succeed. */
final class LocalFailure extends ForensicsException {
    private static final long serialVersionUID = 1L;

    LocalFailure(String message) {
        super(message);
    }

    LocalFailure(String message, Throwable cause) {
        super(message, cause);
    }
}
