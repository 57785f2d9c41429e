package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.SyscallNumbers.CHROOT;
import static dev.forensics.trace.syscall.SyscallNumbers.FCHROOT;
import static dev.forensics.trace.syscall.SyscallNumbers.FSCONFIG;
import static dev.forensics.trace.syscall.SyscallNumbers.FSMOUNT;
import static dev.forensics.trace.syscall.SyscallNumbers.FSOPEN;
import static dev.forensics.trace.syscall.SyscallNumbers.FSPICK;
import static dev.forensics.trace.syscall.SyscallNumbers.FSTATFS;
import static dev.forensics.trace.syscall.SyscallNumbers.LISTMOUNT;
import static dev.forensics.trace.syscall.SyscallNumbers.MOUNT;
import static dev.forensics.trace.syscall.SyscallNumbers.MOUNT_SETATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.MOVE_MOUNT;
import static dev.forensics.trace.syscall.SyscallNumbers.OPEN_TREE;
import static dev.forensics.trace.syscall.SyscallNumbers.OPEN_TREE_ATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.PIVOT_ROOT;
import static dev.forensics.trace.syscall.SyscallNumbers.QUOTACTL;
import static dev.forensics.trace.syscall.SyscallNumbers.QUOTACTL_FD;
import static dev.forensics.trace.syscall.SyscallNumbers.STATFS;
import static dev.forensics.trace.syscall.SyscallNumbers.STATMOUNT;
import static dev.forensics.trace.syscall.SyscallNumbers.SWAPOFF;
import static dev.forensics.trace.syscall.SyscallNumbers.SWAPON;
import static dev.forensics.trace.syscall.SyscallNumbers.SYSFS;
import static dev.forensics.trace.syscall.SyscallNumbers.UMOUNT2;
import static dev.forensics.trace.syscall.SyscallNumbers.USTAT;

import java.util.List;

/** Calls about whole file systems. */
final class MountCalls {
    private MountCalls() {}

    static List<Row> rows() {
        return List.of(
                plain(STATFS, "statfs(path, out status)").fixed("status", Layout.STATFS),
                plain(FSTATFS, "fstatfs(fd, out status)").fixed("status", Layout.STATFS),
                plain(USTAT, "ustat(uint device, out status)").fixed("status", Layout.USTAT),
                fallback(SYSFS, "sysfs(int option, hex first, hex second)"),
                blocks(MOUNT, "mount(string source, path target, string type, hex flags, pointer data)"),
                blocks(UMOUNT2, "umount2(path, flags)"),
                plain(CHROOT, "chroot(path)"),
                plain(FCHROOT, "fchroot(fd, flags)"),
                plain(PIVOT_ROOT, "pivot_root(path new_root, path put_old)"),
                plain(OPEN_TREE, "open_tree(dirfd, path, flags)"),
                plain(OPEN_TREE_ATTR, "open_tree_attr(dirfd, path, flags, pointer attributes, size)"),
                mayBlock(MOVE_MOUNT, "move_mount(dirfd from_dirfd, path from, dirfd to_dirfd, path to, flags)"),
                mayBlock(FSOPEN, "fsopen(string type, flags)"),
                blocks(FSCONFIG, "fsconfig(fd, uint command, string key, pointer value, int auxiliary)"),
                plain(FSMOUNT, "fsmount(fd, flags, flags attributes)"),
                plain(FSPICK, "fspick(dirfd, path, flags)"),
                plain(MOUNT_SETATTR, "mount_setattr(dirfd, path, flags, pointer attributes, size)"),
                fallback(STATMOUNT, "statmount(pointer request, out status, size, flags)")
                        .note("The answer holds its own size."),
                plain(LISTMOUNT, "listmount(pointer request, out ids, size count, flags)")
                        .result("ids", "count", Layout.LONG),
                fallback(QUOTACTL, "quotactl(uint command, path device, int id, pointer data)"),
                fallback(QUOTACTL_FD, "quotactl_fd(fd, uint command, int id, pointer data)"),
                blocks(SWAPON, "swapon(path, flags)"),
                blocks(SWAPOFF, "swapoff(path)"));
    }
}
