package dev.forensics.bench;

import java.io.IOException;

/** One row of one table. */
interface Benchmark {
    String name();

    /** The table's head. Consecutive benchmarks with the same one share a table. */
    String columns();

    /** For how long it measures. */
    default double usualSeconds() {
        return 30;
    }

    /** Whether its time is part of what it measures, such as a window of a minute, and so cannot be chosen. */
    default boolean hasFixedLength() {
        return false;
    }

    /** The cells after the name. */
    String measure(Workspace workspace, double seconds) throws IOException, InterruptedException;
}
