package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.SyscallNumbers.CHDIR;
import static dev.forensics.trace.syscall.SyscallNumbers.FCHDIR;
import static dev.forensics.trace.syscall.SyscallNumbers.GETCWD;
import static dev.forensics.trace.syscall.SyscallNumbers.GETDENTS;
import static dev.forensics.trace.syscall.SyscallNumbers.GETDENTS64;
import static dev.forensics.trace.syscall.SyscallNumbers.LINK;
import static dev.forensics.trace.syscall.SyscallNumbers.LINKAT;
import static dev.forensics.trace.syscall.SyscallNumbers.MKDIR;
import static dev.forensics.trace.syscall.SyscallNumbers.MKDIRAT;
import static dev.forensics.trace.syscall.SyscallNumbers.MKNOD;
import static dev.forensics.trace.syscall.SyscallNumbers.MKNODAT;
import static dev.forensics.trace.syscall.SyscallNumbers.NAME_TO_HANDLE_AT;
import static dev.forensics.trace.syscall.SyscallNumbers.READLINK;
import static dev.forensics.trace.syscall.SyscallNumbers.READLINKAT;
import static dev.forensics.trace.syscall.SyscallNumbers.RENAME;
import static dev.forensics.trace.syscall.SyscallNumbers.RENAMEAT;
import static dev.forensics.trace.syscall.SyscallNumbers.RENAMEAT2;
import static dev.forensics.trace.syscall.SyscallNumbers.RMDIR;
import static dev.forensics.trace.syscall.SyscallNumbers.SYMLINK;
import static dev.forensics.trace.syscall.SyscallNumbers.SYMLINKAT;
import static dev.forensics.trace.syscall.SyscallNumbers.TRUNCATE;
import static dev.forensics.trace.syscall.SyscallNumbers.UNLINK;
import static dev.forensics.trace.syscall.SyscallNumbers.UNLINKAT;

import java.util.List;

/** Calls that read and change directories. */
final class PathCalls {
    private PathCalls() {}

    static List<Row> rows() {
        return List.of(
                plain(GETCWD, "getcwd(out buffer, size)").result("buffer", "size"),
                plain(CHDIR, "chdir(path)").flag(RowFlag.TAKES_LONG),
                plain(FCHDIR, "fchdir(fd)"),
                plain(GETDENTS, "getdents(fd, out entries, uint size)").result("entries", "size"),
                plain(GETDENTS64, "getdents64(fd, out entries, uint size)").result("entries", "size"),
                plain(MKDIR, "mkdir(path, mode)"),
                plain(MKDIRAT, "mkdirat(dirfd, path, mode)"),
                plain(RMDIR, "rmdir(path)"),
                plain(MKNOD, "mknod(path, mode, uint device)"),
                plain(MKNODAT, "mknodat(dirfd, path, mode, uint device)"),
                plain(LINK, "link(path old, path new)"),
                plain(LINKAT, "linkat(dirfd old_dirfd, path old, dirfd new_dirfd, path new, flags)"),
                plain(SYMLINK, "symlink(path target, path)"),
                plain(SYMLINKAT, "symlinkat(path target, dirfd, path)"),
                plain(READLINK, "readlink(path, out buffer, int size)").result("buffer", "size"),
                plain(READLINKAT, "readlinkat(dirfd, path, out buffer, int size)")
                        .result("buffer", "size"),
                plain(UNLINK, "unlink(path)").flag(RowFlag.TAKES_LONG),
                plain(UNLINKAT, "unlinkat(dirfd, path, flags)").flag(RowFlag.TAKES_LONG),
                plain(RENAME, "rename(path old, path new)").flag(RowFlag.TAKES_LONG),
                plain(RENAMEAT, "renameat(dirfd old_dirfd, path old, dirfd new_dirfd, path new)"),
                plain(RENAMEAT2, "renameat2(dirfd old_dirfd, path old, dirfd new_dirfd, path new, flags)"),
                // Waits for the holder of a lease, as open does.
                mayBlock(TRUNCATE, "truncate(path, long length)"),
                fallback(NAME_TO_HANDLE_AT, "name_to_handle_at(dirfd, path, out handle, out mount_id, flags)")
                        .note("The handle holds its own size."));
    }
}
