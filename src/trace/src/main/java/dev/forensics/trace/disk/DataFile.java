package dev.forensics.trace.disk;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Path;

/** Positional reads and writes. Unlike a FileChannel, it stays open when a thread that uses it is interrupted. */
public final class DataFile implements Closeable {
    private final RandomAccessFile file;

    private DataFile(RandomAccessFile file) {
        this.file = file;
    }

    public static DataFile forReading(Path path) throws IOException {
        return new DataFile(new RandomAccessFile(path.toFile(), "r"));
    }

    public static DataFile forWriting(Path path) throws IOException {
        return new DataFile(new RandomAccessFile(path.toFile(), "rw"));
    }

    public byte[] read(long position, int length) throws IOException {
        byte[] bytes = new byte[length];
        read(position, bytes, 0, length);
        return bytes;
    }

    public synchronized void read(long position, byte[] into, int offset, int length) throws IOException {
        file.seek(position);
        try {
            file.readFully(into, offset, length);
        } catch (EOFException e) {
            throw new DamageException("it ends too early", e);
        }
    }

    public synchronized void write(long position, byte[] bytes, int offset, int length) throws IOException {
        file.seek(position);
        file.write(bytes, offset, length);
    }

    /** Closing it leaves the file open. */
    public OutputStream appending() {
        return new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                DataFile.this.write(size(), bytes, offset, length);
            }
        };
    }

    public synchronized long size() throws IOException {
        return file.length();
    }

    public synchronized void resize(long size) throws IOException {
        file.setLength(size);
    }

    synchronized void sync() throws IOException {
        file.getFD().sync();
    }

    @Override
    public synchronized void close() throws IOException {
        file.close();
    }
}
