package dev.forensics.linux.sys;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.sys.Kernel.Call;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** An open file descriptor of this JVM. */
public final class Descriptor implements AutoCloseable {
    public static final int READ_ONLY = 0;
    public static final int READ_WRITE = 2;
    public static final int CLOSE_ON_EXEC = 0x80000;
    private static final int NO_BLOCKING = 0x800;
    private static final int NO_TERMINAL = 0x100;
    private static final int MEMFD_CLOSE_ON_EXEC_AND_SEALABLE = 3;
    private static final int MEMFD_EXECUTABLE = 0x10;
    private static final int ADD_SEALS = 1033;
    private static final int GET_SEALS = 1034;
    private static final int SEAL_SIZE_AND_SEALS = 7;
    private static final int SEAL_WRITE = 8;
    private static final int SEEK_DATA = 3;
    private static final int SEEK_HOLE = 4;
    private static final int PUNCH_HOLE_AND_KEEP_SIZE = 3;
    private static final List<Long> TMPFS_RAMFS_AND_HUGETLBFS = List.of(0x01021994L, 0x858458f6L, 0x958458f6L);
    private static final int READ_ALL_PART_BYTES = 16384;
    private static final int MESSAGE_BYTES = 64;
    private static final int CONTROL_HEADER_BYTES = 16;
    private static final int NO_WAIT_AND_NO_SIGNAL = 0x4040;

    private int number;

    private Descriptor(int number) {
        this.number = number;
    }

    /** Takes over a call's result, if it is no error. */
    public static Optional<Descriptor> of(long result) {
        return result < 0 ? Optional.empty() : Optional.of(new Descriptor((int) result));
    }

    public static Descriptor require(long result, String action) {
        return new Descriptor((int) Kernel.require(result, action));
    }

    public static long openRaw(String path, int flags) {
        return Kernel.callToEnd(
                Call.OPEN, NativeBuffer.string(path), flags | CLOSE_ON_EXEC | NO_BLOCKING | NO_TERMINAL);
    }

    public static Optional<Descriptor> open(String path, int flags) {
        return of(openRaw(path, flags));
    }

    /** A file that exists only in memory, and may be executed. */
    public static Descriptor memoryFile(String name, long size) {
        long result = Kernel.call(
                Call.MEMFD_CREATE, NativeBuffer.string(name), MEMFD_CLOSE_ON_EXEC_AND_SEALABLE | MEMFD_EXECUTABLE);
        if (result == -Errno.EINVAL) {
            // Before Linux 6.3 there is no such flag, and every memfd is executable.
            result = Kernel.call(Call.MEMFD_CREATE, NativeBuffer.string(name), MEMFD_CLOSE_ON_EXEC_AND_SEALABLE);
        }
        Descriptor file = require(result, "create a memfd (check vm.memfd_noexec and the seccomp profile)");
        Kernel.require(Kernel.call(Call.FTRUNCATE, file.number, size), "size a memfd");
        return file;
    }

    public int number() {
        return number;
    }

    /** A name by which Java's own file classes can open it again. */
    public Path path() {
        return Path.of("/proc/self/fd/" + number);
    }

    public void seal(boolean contentToo) {
        Kernel.require(
                Kernel.call(Call.FCNTL, number, ADD_SEALS, SEAL_SIZE_AND_SEALS | (contentToo ? SEAL_WRITE : 0)),
                "seal a memfd");
    }

    public boolean isUserfaultfd() {
        try {
            return Files.readSymbolicLink(path()).toString().equals("anon_inode:[userfaultfd]");
        } catch (IOException closed) {
            return false;
        }
    }

    /** Whether its file system never writes a page back. */
    public boolean isInMemory() {
        NativeBuffer status = NativeBuffer.arguments(0);
        return Kernel.callToEnd(Call.FSTATFS, number, status.address()) == 0
                && TMPFS_RAMFS_AND_HUGETLBFS.contains(status.bytes().getLong(0));
    }

    public boolean hasSealedSize() {
        long seals = Kernel.call(Call.FCNTL, number, GET_SEALS);
        return seals >= 0 && (seals & SEAL_SIZE_AND_SEALS) == SEAL_SIZE_AND_SEALS;
    }

    /** Returns how many bytes there were before the end, or an error. */
    public int read(long position, byte[] into, int offset, int length) {
        NativeBuffer buffer = NativeBuffer.data();
        int done = 0;
        while (done < length) {
            int wanted = Math.min(length - done, buffer.bytes().capacity());
            int got = (int) Kernel.callToEnd(Call.PREAD, number, buffer.address(), wanted, position + done);
            if (got <= 0) {
                break;
            }
            buffer.bytes().get(0, into, offset + done, got);
            done += got;
        }
        return done;
    }

    /** Returns whether all was written. */
    public boolean write(long position, byte[] from, int offset, int length) {
        NativeBuffer buffer = NativeBuffer.data();
        for (int done = 0; done < length; ) {
            int part = Math.min(length - done, buffer.bytes().capacity());
            buffer.bytes().put(0, from, offset + done, part);
            int written = (int) Kernel.callToEnd(Call.PWRITE, number, buffer.address(), part, position + done);
            if (written <= 0) {
                return false;
            }
            done += written;
        }
        return true;
    }

    /** The pages between two offsets that are no holes. A file system that cannot tell has none before the end. */
    public RangeSet dataWithin(long start, long end) {
        RangeSet.Builder data = new RangeSet.Builder();
        for (long at = start; at < end; ) {
            long first = Kernel.call(Call.LSEEK, number, at, SEEK_DATA);
            if (first == -Errno.ENXIO || first >= end) {
                break;
            }
            first = Math.max(first, at);
            long hole = Kernel.call(Call.LSEEK, number, first, SEEK_HOLE);
            at = hole < 0 && hole != -Errno.ENXIO ? end : Kernel.pageEnd(Math.max(hole, first + 1));
            data.add(Kernel.pageStart(first), Math.min(at, end));
        }
        return data.build();
    }

    public void punchHole(long start, long bytes) {
        Kernel.callToEnd(Call.FALLOCATE, number, PUNCH_HOLE_AND_KEEP_SIZE, start, bytes);
    }

    public byte[] readAll() {
        NativeBuffer buffer = NativeBuffer.data();
        ByteArrayOutputStream all = new ByteArrayOutputStream(0);
        for (long got;
                (got = Kernel.callToEnd(Call.PREAD, number, buffer.address(), READ_ALL_PART_BYTES, all.size())) > 0; ) {
            all.writeBytes(buffer.copy(0, (int) got));
        }
        return all.toByteArray();
    }

    /** Sends the files over this socket, in a message with no data. It does not wait. */
    public void send(Descriptor... files) {
        int rightsBytes = CONTROL_HEADER_BYTES + files.length * Integer.BYTES;
        // A msghdr, and after it one SCM_RIGHTS message.
        NativeBuffer message = NativeBuffer.arguments(MESSAGE_BYTES + rightsBytes);
        ByteBuffer bytes = message.bytes();
        bytes.putLong(32, message.address() + MESSAGE_BYTES).putLong(40, rightsBytes);
        bytes.putLong(MESSAGE_BYTES, rightsBytes).putInt(MESSAGE_BYTES + 8, 1).putInt(MESSAGE_BYTES + 12, 1);
        for (int i = 0; i < files.length; i++) {
            bytes.putInt(MESSAGE_BYTES + CONTROL_HEADER_BYTES + i * Integer.BYTES, files[i].number);
        }
        Kernel.require(
                Kernel.call(Call.SENDMSG, number, message.address(), NO_WAIT_AND_NO_SIGNAL),
                "pass a file to the process");
    }

    public Optional<FileStatus> status() {
        return FileStatus.ofDescriptor(number);
    }

    /** Waits until it can be read; a negative timeout means for ever. */
    public boolean awaitReadable(int timeoutMs) {
        NativeBuffer entry = NativeBuffer.arguments(8);
        entry.bytes().putInt(0, number).putShort(4, (short) 1);
        return Kernel.callToEnd(Call.POLL, entry.address(), 1, timeoutMs) > 0;
    }

    @Override
    public void close() {
        if (number >= 0) {
            Kernel.call(Call.CLOSE, number);
            number = -1;
        }
    }
}
