package dev.forensics.linux;

/** A failure that the user can act on. Its message is one line that names the cause and the fix. */
public class ForensicsException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public ForensicsException(String message) {
        super(message);
    }

    public ForensicsException(String message, Throwable cause) {
        super(message, cause);
    }
}
