package dev.forensics.daemon.host;

/** A request that the daemon will not carry out, with its HTTP status. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;

    private Refusal(int status, String line) {
        super(line);
        this.status = status;
    }

    public static Refusal malformed(String line) {
        return new Refusal(400, line);
    }

    public static Refusal forbidden(String line) {
        return new Refusal(403, line);
    }

    public static Refusal unknown(String line) {
        return new Refusal(404, line);
    }

    public static Refusal conflict(String line) {
        return new Refusal(409, line);
    }

    public int status() {
        return status;
    }
}
