package dev.forensics.bench;

import java.io.IOException;

/** A server that can be made to write a value once, to a place where it then stays. */
interface MarkedWorkload extends Workload {
    void store(int port, String value) throws IOException;

    /** Where the value lies. */
    long find(ProcessHandle server, String value) throws IOException;
}
