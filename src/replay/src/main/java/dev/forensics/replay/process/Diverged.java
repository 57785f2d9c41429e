package dev.forensics.replay.process;

/** The replay has left the recording. Whoever plays the event adds which one it was. */
public final class Diverged extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final long address;

    public Diverged(long address, String detail) {
        super(detail, null, false, false);
        this.address = address;
    }

    public long address() {
        return address;
    }
}
