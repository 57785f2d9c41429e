package dev.forensics.trace.disk;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import dev.forensics.linux.abi.Errno;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file descriptor, for the few calls on files that Java does not offer. */
public final class NativeFile implements AutoCloseable {
    private static final int O_RDWR = 2;
    private static final int O_CREAT = 0x40;
    private static final int O_CLOEXEC = 0x80000;
    private static final int O_TMPFILE = 0x410000;
    private static final int OWNER_ONLY = 0x180;
    private static final int AT_FDCWD = -100;
    private static final int AT_SYMLINK_FOLLOW = 0x400;
    private static final int FALLOC_FL_KEEP_SIZE = 1;
    private static final int FALLOC_FL_PUNCH_HOLE = 2;
    private static final int LOCK_EX = 2;
    private static final int LOCK_NB = 4;
    private static final int LOCK_UN = 8;

    private final int fd;
    private boolean locked;
    private boolean closed;

    private static final class Libc {
        static {
            Native.register(Libc.class, Platform.C_LIBRARY_NAME);
        }

        private Libc() {}

        static native int open(String path, int flags, int mode);

        static native int close(int fd);

        static native int flock(int fd, int operation);

        static native int fallocate(int fd, int mode, long offset, long length);

        static native int linkat(int fromDirectory, String from, int toDirectory, String to, int flags);

        static native String strerror(int errno);
    }

    private NativeFile(Path path, int flags) throws IOException {
        fd = Libc.open(path.toString(), flags | O_RDWR | O_CLOEXEC, OWNER_ONLY);
        if (fd < 0) {
            throw lastError();
        }
    }

    public static NativeFile openOrCreate(Path file) throws IOException {
        return new NativeFile(file, O_CREAT);
    }

    /** A file without a name, which vanishes with this process unless it is linked. */
    static NativeFile unnamedIn(Path directory) throws IOException {
        return new NativeFile(directory, O_TMPFILE);
    }

    /** Like {@link #unnamedIn}, on any file system. It is not for linking. */
    public static NativeFile temporaryIn(Path directory) throws IOException {
        try {
            return unnamedIn(directory);
        } catch (IOException lacksUnnamedFiles) {
            Path named = Files.createTempFile(directory, "forensics-", "");
            try {
                return openOrCreate(named);
            } finally {
                Files.delete(named);
            }
        }
    }

    public Path path() {
        return Path.of("/proc/self/fd/" + fd);
    }

    void link(Path name) throws IOException {
        if (Libc.linkat(AT_FDCWD, path().toString(), AT_FDCWD, name.toString(), AT_SYMLINK_FOLLOW) != 0) {
            throw lastError();
        }
    }

    /** Takes an flock, which, unlike Java's locks, survives when this process closes the same file elsewhere. */
    public boolean tryLock() throws IOException {
        locked = Libc.flock(fd, LOCK_EX | LOCK_NB) == 0;
        if (!locked && Native.getLastError() != Errno.EWOULDBLOCK) {
            throw lastError();
        }
        return locked;
    }

    /** Gives the range its disk blocks, on file systems that can. */
    public void allocate(long offset, long length) throws IOException {
        fallocate(FALLOC_FL_KEEP_SIZE, offset, length);
    }

    /** Frees the range's disk blocks, and returns false on file systems that cannot. */
    public boolean punchHole(long offset, long length) throws IOException {
        return fallocate(FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE, offset, length);
    }

    private boolean fallocate(int mode, long offset, long length) throws IOException {
        while (Libc.fallocate(fd, mode, offset, length) != 0) {
            if (Native.getLastError() == Errno.EOPNOTSUPP) {
                return false;
            }
            if (Native.getLastError() != Errno.EINTR) {
                throw lastError();
            }
        }
        return true;
    }

    private static IOException lastError() {
        return new IOException(Libc.strerror(Native.getLastError()));
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            if (locked) {
                // A child between fork and exec would keep the lock alive.
                Libc.flock(fd, LOCK_UN);
            }
            Libc.close(fd);
        }
    }
}
