package dev.forensics.bench;

import java.io.IOException;

/** One row of one table. */
interface Benchmark {
    String name();

    /** The table's head. Consecutive benchmarks with the same one share a table. */
    String columns();

    /** The cells after the name. */
    String measure(Workspace workspace, int pairs) throws IOException, InterruptedException;
}
