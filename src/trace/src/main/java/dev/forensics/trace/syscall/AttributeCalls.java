package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.SyscallNumbers.ACCESS;
import static dev.forensics.trace.syscall.SyscallNumbers.CHMOD;
import static dev.forensics.trace.syscall.SyscallNumbers.CHOWN;
import static dev.forensics.trace.syscall.SyscallNumbers.FACCESSAT;
import static dev.forensics.trace.syscall.SyscallNumbers.FACCESSAT2;
import static dev.forensics.trace.syscall.SyscallNumbers.FCHMOD;
import static dev.forensics.trace.syscall.SyscallNumbers.FCHMODAT;
import static dev.forensics.trace.syscall.SyscallNumbers.FCHMODAT2;
import static dev.forensics.trace.syscall.SyscallNumbers.FCHOWN;
import static dev.forensics.trace.syscall.SyscallNumbers.FCHOWNAT;
import static dev.forensics.trace.syscall.SyscallNumbers.FGETXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.FILE_GETATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.FILE_SETATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.FLISTXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.FREMOVEXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.FSETXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.FSTAT;
import static dev.forensics.trace.syscall.SyscallNumbers.FUTIMESAT;
import static dev.forensics.trace.syscall.SyscallNumbers.GETXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.GETXATTRAT;
import static dev.forensics.trace.syscall.SyscallNumbers.LCHOWN;
import static dev.forensics.trace.syscall.SyscallNumbers.LGETXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.LISTXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.LISTXATTRAT;
import static dev.forensics.trace.syscall.SyscallNumbers.LLISTXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.LREMOVEXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.LSETXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.LSTAT;
import static dev.forensics.trace.syscall.SyscallNumbers.NEWFSTATAT;
import static dev.forensics.trace.syscall.SyscallNumbers.REMOVEXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.REMOVEXATTRAT;
import static dev.forensics.trace.syscall.SyscallNumbers.SETXATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.SETXATTRAT;
import static dev.forensics.trace.syscall.SyscallNumbers.STAT;
import static dev.forensics.trace.syscall.SyscallNumbers.STATX;
import static dev.forensics.trace.syscall.SyscallNumbers.UMASK;
import static dev.forensics.trace.syscall.SyscallNumbers.UTIME;
import static dev.forensics.trace.syscall.SyscallNumbers.UTIMENSAT;
import static dev.forensics.trace.syscall.SyscallNumbers.UTIMES;

import java.util.List;

/** Calls that read and change the metadata of files. */
final class AttributeCalls {
    private AttributeCalls() {}

    static List<Row> rows() {
        return List.of(
                plain(STAT, "stat(path, out status)").flag(RowFlag.TAKES_LONG).fixed("status", Layout.STAT),
                plain(LSTAT, "lstat(path, out status)").flag(RowFlag.TAKES_LONG).fixed("status", Layout.STAT),
                plain(FSTAT, "fstat(fd, out status)").fixed("status", Layout.STAT),
                plain(NEWFSTATAT, "newfstatat(dirfd, path, out status, flags)")
                        .flag(RowFlag.TAKES_LONG)
                        .fixed("status", Layout.STAT),
                plain(STATX, "statx(dirfd, path, flags, flags mask, out status)")
                        .flag(RowFlag.TAKES_LONG)
                        .fixed("status", Layout.STATX),
                plain(ACCESS, "access(path, flags access)").flag(RowFlag.TAKES_LONG),
                plain(FACCESSAT, "faccessat(dirfd, path, flags access)").flag(RowFlag.TAKES_LONG),
                plain(FACCESSAT2, "faccessat2(dirfd, path, flags access, flags)")
                        .flag(RowFlag.TAKES_LONG),
                plain(UMASK, "umask(mode)"),
                plain(CHMOD, "chmod(path, mode)"),
                plain(FCHMOD, "fchmod(fd, mode)"),
                plain(FCHMODAT, "fchmodat(dirfd, path, mode)"),
                plain(FCHMODAT2, "fchmodat2(dirfd, path, mode, flags)"),
                plain(CHOWN, "chown(path, int uid, int gid)"),
                plain(LCHOWN, "lchown(path, int uid, int gid)"),
                plain(FCHOWN, "fchown(fd, int uid, int gid)"),
                plain(FCHOWNAT, "fchownat(dirfd, path, int uid, int gid, flags)"),
                plain(UTIME, "utime(path, pointer times)"),
                plain(UTIMES, "utimes(path, pointer times)"),
                plain(FUTIMESAT, "futimesat(dirfd, path, pointer times)"),
                plain(UTIMENSAT, "utimensat(dirfd, path, pointer times, flags)"),
                plain(SETXATTR, "setxattr(path, string name, in value, size, flags)"),
                plain(LSETXATTR, "lsetxattr(path, string name, in value, size, flags)"),
                plain(FSETXATTR, "fsetxattr(fd, string name, in value, size, flags)"),
                plain(SETXATTRAT, "setxattrat(dirfd, path, flags, string name, pointer arguments, size)"),
                plain(GETXATTR, "getxattr(path, string name, out value, size)").result("value", "size"),
                plain(LGETXATTR, "lgetxattr(path, string name, out value, size)")
                        .result("value", "size"),
                plain(FGETXATTR, "fgetxattr(fd, string name, out value, size)").result("value", "size"),
                fallback(GETXATTRAT, "getxattrat(dirfd, path, flags, string name, pointer arguments, size)")
                        .note("Writes through a pointer in its argument."),
                plain(LISTXATTR, "listxattr(path, out names, size)").result("names", "size"),
                plain(LLISTXATTR, "llistxattr(path, out names, size)").result("names", "size"),
                plain(FLISTXATTR, "flistxattr(fd, out names, size)").result("names", "size"),
                plain(LISTXATTRAT, "listxattrat(dirfd, path, flags, out names, size)")
                        .result("names", "size"),
                plain(REMOVEXATTR, "removexattr(path, string name)"),
                plain(LREMOVEXATTR, "lremovexattr(path, string name)"),
                plain(FREMOVEXATTR, "fremovexattr(fd, string name)"),
                plain(REMOVEXATTRAT, "removexattrat(dirfd, path, flags, string name)"),
                plain(FILE_GETATTR, "file_getattr(dirfd, path, out attributes, size, flags)")
                        .array("attributes", "size", Layout.BYTE),
                plain(FILE_SETATTR, "file_setattr(dirfd, path, pointer attributes, size, flags)"));
    }
}
