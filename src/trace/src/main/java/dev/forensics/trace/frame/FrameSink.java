package dev.forensics.trace.frame;

import java.io.IOException;

/** Receives frames, each of which is valid only during the call. */
@FunctionalInterface
public interface FrameSink {
    void accept(Frame frame) throws IOException;
}
