package dev.forensics.bench;

/** Measured time, on the monotonic clock that incidents use. */
record Period(long startNs, long endNs) {
    static Period since(long startNs) {
        return new Period(startNs, System.nanoTime());
    }

    /** From times of day, in seconds since the epoch. */
    static Period between(double startSeconds, double endSeconds) {
        long offsetNs = System.nanoTime() - System.currentTimeMillis() * 1_000_000;
        return new Period((long) (startSeconds * 1e9) + offsetNs, (long) (endSeconds * 1e9) + offsetNs);
    }

    double seconds() {
        return (endNs - startNs) / 1e9;
    }

    boolean contains(long timeNs) {
        return timeNs >= startNs && timeNs < endNs;
    }

    /** The millisecond of this period in which that time falls, or the nearest end. */
    int millisecondOf(long timeNs) {
        return (int) ((Math.min(Math.max(timeNs, startNs), endNs) - startNs) / 1_000_000);
    }
}
