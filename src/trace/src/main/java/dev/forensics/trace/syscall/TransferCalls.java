package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.special;
import static dev.forensics.trace.syscall.SyscallNumbers.CACHESTAT;
import static dev.forensics.trace.syscall.SyscallNumbers.COPY_FILE_RANGE;
import static dev.forensics.trace.syscall.SyscallNumbers.FADVISE64;
import static dev.forensics.trace.syscall.SyscallNumbers.FALLOCATE;
import static dev.forensics.trace.syscall.SyscallNumbers.FDATASYNC;
import static dev.forensics.trace.syscall.SyscallNumbers.FSYNC;
import static dev.forensics.trace.syscall.SyscallNumbers.FTRUNCATE;
import static dev.forensics.trace.syscall.SyscallNumbers.LSEEK;
import static dev.forensics.trace.syscall.SyscallNumbers.PREAD64;
import static dev.forensics.trace.syscall.SyscallNumbers.PREADV;
import static dev.forensics.trace.syscall.SyscallNumbers.PREADV2;
import static dev.forensics.trace.syscall.SyscallNumbers.PWRITE64;
import static dev.forensics.trace.syscall.SyscallNumbers.PWRITEV;
import static dev.forensics.trace.syscall.SyscallNumbers.PWRITEV2;
import static dev.forensics.trace.syscall.SyscallNumbers.READ;
import static dev.forensics.trace.syscall.SyscallNumbers.READAHEAD;
import static dev.forensics.trace.syscall.SyscallNumbers.READV;
import static dev.forensics.trace.syscall.SyscallNumbers.SENDFILE;
import static dev.forensics.trace.syscall.SyscallNumbers.SPLICE;
import static dev.forensics.trace.syscall.SyscallNumbers.SYNC;
import static dev.forensics.trace.syscall.SyscallNumbers.SYNCFS;
import static dev.forensics.trace.syscall.SyscallNumbers.SYNC_FILE_RANGE;
import static dev.forensics.trace.syscall.SyscallNumbers.TEE;
import static dev.forensics.trace.syscall.SyscallNumbers.VMSPLICE;
import static dev.forensics.trace.syscall.SyscallNumbers.WRITE;
import static dev.forensics.trace.syscall.SyscallNumbers.WRITEV;

import java.util.List;

/** Calls that move bytes through a descriptor, or flush them. */
final class TransferCalls {
    private TransferCalls() {}

    static List<Row> rows() {
        return List.of(
                mayBlock(READ, "read(fd, out buffer, size count)").result("buffer", "count"),
                mayBlock(PREAD64, "pread64(fd, out buffer, size count, long offset)")
                        .result("buffer", "count"),
                mayBlock(READV, "readv(fd, pointer iov, size count)").writes(Shape.IOVEC, "iov", "count"),
                mayBlock(PREADV, "preadv(fd, pointer iov, size count, long offset)")
                        .writes(Shape.IOVEC, "iov", "count"),
                mayBlock(PREADV2, "preadv2(fd, pointer iov, size count, long offset, hex unused, flags)")
                        .writes(Shape.IOVEC, "iov", "count"),
                mayBlock(WRITE, "write(fd, in buffer, size count)")
                        .sends(Shape.SENT, "buffer", "count")
                        .changesFile("fd"),
                mayBlock(PWRITE64, "pwrite64(fd, in buffer, size count, long offset)")
                        .sends(Shape.SENT, "buffer", "count")
                        .changesFile("fd"),
                mayBlock(WRITEV, "writev(fd, pointer iov, size count)")
                        .sends(Shape.SENT_IOVEC, "iov", "count")
                        .changesFile("fd"),
                mayBlock(PWRITEV, "pwritev(fd, pointer iov, size count, long offset)")
                        .sends(Shape.SENT_IOVEC, "iov", "count")
                        .changesFile("fd"),
                mayBlock(PWRITEV2, "pwritev2(fd, pointer iov, size count, long offset, hex unused, flags)")
                        .sends(Shape.SENT_IOVEC, "iov", "count")
                        .changesFile("fd"),
                mayBlock(SENDFILE, "sendfile(fd to, fd from, out offset, size count)")
                        .fixed("offset", Layout.LONG)
                        .changesFile("to"),
                mayBlock(
                                COPY_FILE_RANGE,
                                "copy_file_range(fd from, out from_offset, fd to, out to_offset, size count, flags)")
                        .fixed("from_offset", Layout.LONG)
                        .fixed("to_offset", Layout.LONG)
                        .changesFile("to"),
                // These two can wait on either side, so one descriptor does not tell whether they will.
                blocks(SPLICE, "splice(fd from, out from_offset, fd to, out to_offset, size count, flags)")
                        .fixed("from_offset", Layout.LONG)
                        .fixed("to_offset", Layout.LONG)
                        .changesFile("to"),
                blocks(TEE, "tee(fd from, fd to, size count, flags)"),
                special(VMSPLICE, "vmsplice(fd, pointer iov, size count, flags)")
                        .note("Recorded as readv or writev, depending on the end of the pipe."),
                plain(LSEEK, "lseek(fd, long offset, int whence)"),
                mayBlock(FTRUNCATE, "ftruncate(fd, long length)").changesFile("fd"),
                mayBlock(FALLOCATE, "fallocate(fd, flags, long offset, long length)")
                        .changesFile("fd"),
                plain(FADVISE64, "fadvise64(fd, long offset, size length, int advice)"),
                mayBlock(READAHEAD, "readahead(fd, long offset, size count)"),
                blocks(FSYNC, "fsync(fd)"),
                blocks(FDATASYNC, "fdatasync(fd)"),
                blocks(SYNC_FILE_RANGE, "sync_file_range(fd, long offset, long length, flags)"),
                blocks(SYNCFS, "syncfs(fd)"),
                blocks(SYNC, "sync()"),
                fallback(CACHESTAT, "cachestat(fd, pointer range, out statistics, flags)"));
    }
}
