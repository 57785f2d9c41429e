package dev.forensics.cli.output;

import dev.forensics.linux.ForensicsException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Unbuffered stdout or stderr. A reader that has left, as {@code head} does, is no error; a full disk is one. */
final class StandardStream extends OutputStream {
    static final StandardStream OUT = new StandardStream(FileDescriptor.out, Terminal.STDOUT);
    static final StandardStream ERR = new StandardStream(FileDescriptor.err, Terminal.STDERR);

    private final FileOutputStream stream;
    private final int number;
    private boolean readerHasLeft;

    private StandardStream(FileDescriptor descriptor, int number) {
        this.stream = new FileOutputStream(descriptor);
        this.number = number;
    }

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value});
    }

    @Override
    public void write(byte[] bytes) {
        write(bytes, 0, bytes.length);
    }

    @Override
    public synchronized void write(byte[] bytes, int offset, int length) {
        try {
            if (!readerHasLeft) {
                stream.write(bytes, offset, length);
            }
        } catch (IOException e) {
            // The exception's text depends on the locale, so the kind of file has to tell.
            readerHasLeft = isPipeOrSocket();
            if (!readerHasLeft) {
                throw new ForensicsException("cannot write the output: " + Words.reason(e), e);
            }
        }
    }

    synchronized boolean readerHasLeft() {
        return readerHasLeft;
    }

    private boolean isPipeOrSocket() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/" + number))
                    .toString()
                    .matches("(pipe|socket):.*");
        } catch (IOException closed) {
            return false;
        }
    }
}
