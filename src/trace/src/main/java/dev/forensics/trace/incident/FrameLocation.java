package dev.forensics.trace.incident;

import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameHeader;
import java.io.IOException;

/** Where a frame is in an incident, and what the index says about it. */
record FrameLocation(long position, FrameHeader header) {
    Frame read(DataFile file) throws IOException {
        return read(file, header.frameLength());
    }

    long[] readAddresses(DataFile file) throws IOException {
        return read(file, header.bodyOffset()).addresses();
    }

    private Frame read(DataFile file, int length) throws IOException {
        byte[] bytes = file.read(position, length);
        if (!FrameHeader.parse(bytes, 0).equals(header)) {
            throw new DamageException("the frame at byte " + position + " does not match the index");
        }
        return new Frame(header, bytes);
    }
}
