package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.SyscallNumbers.CLOSE;
import static dev.forensics.trace.syscall.SyscallNumbers.CLOSE_RANGE;
import static dev.forensics.trace.syscall.SyscallNumbers.CREAT;
import static dev.forensics.trace.syscall.SyscallNumbers.DUP;
import static dev.forensics.trace.syscall.SyscallNumbers.DUP2;
import static dev.forensics.trace.syscall.SyscallNumbers.DUP3;
import static dev.forensics.trace.syscall.SyscallNumbers.EVENTFD;
import static dev.forensics.trace.syscall.SyscallNumbers.EVENTFD2;
import static dev.forensics.trace.syscall.SyscallNumbers.FANOTIFY_INIT;
import static dev.forensics.trace.syscall.SyscallNumbers.FANOTIFY_MARK;
import static dev.forensics.trace.syscall.SyscallNumbers.FCNTL;
import static dev.forensics.trace.syscall.SyscallNumbers.FLOCK;
import static dev.forensics.trace.syscall.SyscallNumbers.INOTIFY_ADD_WATCH;
import static dev.forensics.trace.syscall.SyscallNumbers.INOTIFY_INIT;
import static dev.forensics.trace.syscall.SyscallNumbers.INOTIFY_INIT1;
import static dev.forensics.trace.syscall.SyscallNumbers.INOTIFY_RM_WATCH;
import static dev.forensics.trace.syscall.SyscallNumbers.IOCTL;
import static dev.forensics.trace.syscall.SyscallNumbers.MEMFD_CREATE;
import static dev.forensics.trace.syscall.SyscallNumbers.OPEN;
import static dev.forensics.trace.syscall.SyscallNumbers.OPENAT;
import static dev.forensics.trace.syscall.SyscallNumbers.OPENAT2;
import static dev.forensics.trace.syscall.SyscallNumbers.OPEN_BY_HANDLE_AT;
import static dev.forensics.trace.syscall.SyscallNumbers.PIPE;
import static dev.forensics.trace.syscall.SyscallNumbers.PIPE2;

import java.util.ArrayList;
import java.util.List;

/** Calls that create, control and close descriptors. */
final class DescriptorCalls {
    private DescriptorCalls() {}

    static List<Row> rows() {
        return List.of(
                mayBlock(OPEN, "open(path, flags, mode)"),
                mayBlock(OPENAT, "openat(dirfd, path, flags, mode)"),
                mayBlock(OPENAT2, "openat2(dirfd, path, pointer how, size)"),
                mayBlock(CREAT, "creat(path, mode)"),
                mayBlock(OPEN_BY_HANDLE_AT, "open_by_handle_at(dirfd mount, pointer handle, flags)"),
                mayBlock(CLOSE, "close(fd)").closes("fd"),
                mayBlock(CLOSE_RANGE, "close_range(uint first, uint last, flags)")
                        .flag(RowFlag.CLOSES_MANY),
                plain(DUP, "dup(fd)"),
                mayBlock(DUP2, "dup2(fd old, fd new)").closes("new"),
                mayBlock(DUP3, "dup3(fd old, fd new, flags)").closes("new"),
                plain(PIPE, "pipe(out fds)").fixed("fds", Layout.INT_PAIR),
                plain(PIPE2, "pipe2(out fds, flags)").fixed("fds", Layout.INT_PAIR),
                plain(EVENTFD, "eventfd(uint value)"),
                plain(EVENTFD2, "eventfd2(uint value, flags)"),
                plain(MEMFD_CREATE, "memfd_create(string name, flags)"),
                blocks(FLOCK, "flock(fd, flags operation)"),
                fallback(FCNTL, "fcntl(fd, int command, hex argument)").variants("command", fcntlCommands()),
                fallback(IOCTL, "ioctl(fd, uint request, hex argument)").variants("request", ioctlCommands()),
                plain(INOTIFY_INIT, "inotify_init()"),
                plain(INOTIFY_INIT1, "inotify_init1(flags)"),
                plain(INOTIFY_ADD_WATCH, "inotify_add_watch(fd, path, flags events)"),
                plain(INOTIFY_RM_WATCH, "inotify_rm_watch(fd, int watch)"),
                plain(FANOTIFY_INIT, "fanotify_init(flags, flags open_flags)"),
                plain(FANOTIFY_MARK, "fanotify_mark(fd, flags, hex events, dirfd, path)"));
    }

    private static List<Row> fcntlCommands() {
        return List.of(
                plain(0, "F_DUPFD(int lowest)"),
                plain(1, "F_GETFD()"),
                plain(2, "F_SETFD(flags)"),
                plain(3, "F_GETFL()"),
                plain(4, "F_SETFL(flags)"),
                plain(5, "F_GETLK(out lock)").fixed("lock", Layout.FLOCK),
                plain(6, "F_SETLK(pointer lock)"),
                blocks(7, "F_SETLKW(pointer lock)"),
                plain(8, "F_SETOWN(pid)"),
                plain(9, "F_GETOWN()"),
                plain(10, "F_SETSIG(signal)"),
                plain(11, "F_GETSIG()"),
                plain(15, "F_SETOWN_EX(pointer owner)"),
                plain(16, "F_GETOWN_EX(out owner)").fixed("owner", Layout.F_OWNER_EX),
                plain(17, "F_GETOWNER_UIDS(out uids)").fixed("uids", Layout.INT_PAIR),
                plain(36, "F_OFD_GETLK(out lock)").fixed("lock", Layout.FLOCK),
                plain(37, "F_OFD_SETLK(pointer lock)"),
                blocks(38, "F_OFD_SETLKW(pointer lock)"),
                plain(1024, "F_SETLEASE(int type)"),
                plain(1025, "F_GETLEASE()"),
                plain(1026, "F_NOTIFY(flags events)"),
                plain(1027, "F_DUPFD_QUERY(fd other)"),
                plain(1028, "F_CREATED_QUERY()"),
                plain(1030, "F_DUPFD_CLOEXEC(int lowest)"),
                plain(1031, "F_SETPIPE_SZ(int size)"),
                plain(1032, "F_GETPIPE_SZ()"),
                plain(1033, "F_ADD_SEALS(flags seals)"),
                plain(1034, "F_GET_SEALS()"),
                plain(1035, "F_GET_RW_HINT(out hint)").fixed("hint", Layout.LONG),
                plain(1036, "F_SET_RW_HINT(pointer hint)"));
    }

    private static List<Row> ioctlCommands() {
        List<Row> rows = new ArrayList<>(TerminalCommands.rows());
        rows.addAll(SocketCommands.rows());
        rows.addAll(FileCommands.rows());
        rows.addAll(CredentialCalls.listenerRequests());
        return rows;
    }
}
