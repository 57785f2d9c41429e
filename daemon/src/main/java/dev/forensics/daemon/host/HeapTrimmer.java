package dev.forensics.daemon.host;

import java.util.function.BooleanSupplier;

/**
 * Gives back the heap that attaches and seals have grown. The JVM does that only in a full collection, which an idle
 * daemon never needs, and which would keep a busy service's agents waiting.
 */
public final class HeapTrimmer {
    private final BooleanSupplier isBusy;
    private boolean wasIdle;
    private long trimmedBytes;

    public HeapTrimmer(BooleanSupplier isBusy) {
        this.isBusy = isBusy;
    }

    /** It acts when two looks in a row find the daemon idle. */
    public synchronized void look() {
        boolean isIdle = !isBusy.getAsBoolean();
        if (isIdle && wasIdle && Runtime.getRuntime().totalMemory() > trimmedBytes / 4 * 5) {
            System.gc();
            trimmedBytes = Runtime.getRuntime().totalMemory();
        }
        wasIdle = isIdle;
    }
}
