package dev.forensics.trace.store;

import java.io.IOException;

/** Receives frames, each of which is valid only during the call. */
@FunctionalInterface
interface FrameSink {
    void accept(Frame frame) throws IOException;
}
