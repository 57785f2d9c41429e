package dev.forensics.store.age;

import dev.forensics.linux.ForensicsException;

/** An encrypted file cannot be read. */
public final class AgeException extends ForensicsException {
    private static final long serialVersionUID = 1L;

    private final boolean isDamage;

    AgeException(String message, boolean isDamage) {
        super(message);
        this.isDamage = isDamage;
    }

    /** If not, the right key is missing. */
    public boolean isDamage() {
        return isDamage;
    }
}
