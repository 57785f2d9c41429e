package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.refused;
import static dev.forensics.trace.syscall.Row.special;
import static dev.forensics.trace.syscall.SyscallNumbers.BRK;
import static dev.forensics.trace.syscall.SyscallNumbers.GET_MEMPOLICY;
import static dev.forensics.trace.syscall.SyscallNumbers.MADVISE;
import static dev.forensics.trace.syscall.SyscallNumbers.MAP_SHADOW_STACK;
import static dev.forensics.trace.syscall.SyscallNumbers.MBIND;
import static dev.forensics.trace.syscall.SyscallNumbers.MEMBARRIER;
import static dev.forensics.trace.syscall.SyscallNumbers.MEMFD_SECRET;
import static dev.forensics.trace.syscall.SyscallNumbers.MIGRATE_PAGES;
import static dev.forensics.trace.syscall.SyscallNumbers.MINCORE;
import static dev.forensics.trace.syscall.SyscallNumbers.MLOCK;
import static dev.forensics.trace.syscall.SyscallNumbers.MLOCK2;
import static dev.forensics.trace.syscall.SyscallNumbers.MLOCKALL;
import static dev.forensics.trace.syscall.SyscallNumbers.MMAP;
import static dev.forensics.trace.syscall.SyscallNumbers.MOVE_PAGES;
import static dev.forensics.trace.syscall.SyscallNumbers.MPROTECT;
import static dev.forensics.trace.syscall.SyscallNumbers.MREMAP;
import static dev.forensics.trace.syscall.SyscallNumbers.MSEAL;
import static dev.forensics.trace.syscall.SyscallNumbers.MSYNC;
import static dev.forensics.trace.syscall.SyscallNumbers.MUNLOCK;
import static dev.forensics.trace.syscall.SyscallNumbers.MUNLOCKALL;
import static dev.forensics.trace.syscall.SyscallNumbers.MUNMAP;
import static dev.forensics.trace.syscall.SyscallNumbers.PKEY_ALLOC;
import static dev.forensics.trace.syscall.SyscallNumbers.PKEY_FREE;
import static dev.forensics.trace.syscall.SyscallNumbers.PKEY_MPROTECT;
import static dev.forensics.trace.syscall.SyscallNumbers.PROCESS_MADVISE;
import static dev.forensics.trace.syscall.SyscallNumbers.PROCESS_MRELEASE;
import static dev.forensics.trace.syscall.SyscallNumbers.PROCESS_VM_READV;
import static dev.forensics.trace.syscall.SyscallNumbers.PROCESS_VM_WRITEV;
import static dev.forensics.trace.syscall.SyscallNumbers.REMAP_FILE_PAGES;
import static dev.forensics.trace.syscall.SyscallNumbers.SET_MEMPOLICY;
import static dev.forensics.trace.syscall.SyscallNumbers.SET_MEMPOLICY_HOME_NODE;
import static dev.forensics.trace.syscall.SyscallNumbers.USERFAULTFD;

import dev.forensics.linux.abi.Errno;
import java.util.List;

/** Calls about the address space. */
final class MemoryCalls {
    private MemoryCalls() {}

    static List<Row> rows() {
        return List.of(
                special(MMAP, "mmap(pointer address, size length, flags protection, flags, fd, hex offset)"),
                special(MUNMAP, "munmap(pointer address, size length)"),
                special(MPROTECT, "mprotect(pointer address, size length, flags protection)"),
                special(PKEY_MPROTECT, "pkey_mprotect(pointer address, size length, flags protection, int key)"),
                special(
                        MREMAP,
                        "mremap(pointer address, size old_length, size new_length, flags, pointer new_address)"),
                special(BRK, "brk(pointer address)"),
                refused(MADVISE, "madvise(pointer address, size length, int advice)", Errno.EINVAL)
                        .whenObserved(Handling.PLAIN)
                        .variants("advice", advice()),
                blocks(MSYNC, "msync(pointer address, size length, flags)"),
                // The pages before a hole are reported, although the call then fails.
                plain(MINCORE, "mincore(pointer address, size length, out vector)")
                        .writes(Shape.PAGE_VECTOR, "vector", "length")
                        .evenOnFailure(),
                plain(MLOCK, "mlock(pointer address, size length)"),
                plain(MLOCK2, "mlock2(pointer address, size length, flags)"),
                plain(MUNLOCK, "munlock(pointer address, size length)"),
                special(MLOCKALL, "mlockall(flags)"),
                special(MUNLOCKALL, "munlockall()"),
                plain(MEMBARRIER, "membarrier(int command, flags, int cpu)"),
                plain(MBIND, "mbind(pointer address, size length, int policy, pointer nodes, size max_node, flags)"),
                plain(SET_MEMPOLICY, "set_mempolicy(int policy, pointer nodes, size max_node)"),
                plain(
                        SET_MEMPOLICY_HOME_NODE,
                        "set_mempolicy_home_node(pointer address, size length, long node, flags)"),
                // The kernel rounds up max_node - 1, so this covers one word too many when max_node is 64n + 1.
                plain(GET_MEMPOLICY, "get_mempolicy(out policy, out nodes, size max_node, pointer address, flags)")
                        .fixed("policy", Layout.INT)
                        .writes(Shape.BITS, "nodes", "max_node")
                        .ifWritable(),
                blocks(MIGRATE_PAGES, "migrate_pages(pid, size max_node, pointer old_nodes, pointer new_nodes)"),
                plain(MOVE_PAGES, "move_pages(pid, size count, pointer pages, pointer nodes, out status, flags)")
                        .array("status", "count", Layout.INT)
                        .evenOnFailure(),
                plain(
                                PROCESS_VM_READV,
                                "process_vm_readv(pid, pointer local, size local_count, pointer remote, size remote_count, flags)")
                        .writes(Shape.IOVEC, "local", "local_count"),
                special(
                        PROCESS_VM_WRITEV,
                        "process_vm_writev(pid, pointer local, size local_count, pointer remote, size remote_count, flags)"),
                blocks(PROCESS_MRELEASE, "process_mrelease(fd, flags)"),
                refused(
                                PROCESS_MADVISE,
                                "process_madvise(fd, pointer iov, size count, int advice, flags)",
                                Errno.ENOSYS)
                        .whenObserved(Handling.BLOCKS)
                        .note("Could discard pages unseen."),
                refused(USERFAULTFD, "userfaultfd(flags)", Errno.ENOSYS)
                        .whenObserved(Handling.SPECIAL)
                        .note("Lets pages be filled at any time."),
                refused(
                                REMAP_FILE_PAGES,
                                "remap_file_pages(pointer address, size length, flags protection, size page, flags)",
                                Errno.ENOSYS)
                        .whenObserved(Handling.PLAIN)
                        .note("Obsolete; mmap does the same."),
                refused(MSEAL, "mseal(pointer address, size length, flags)", Errno.ENOSYS)
                        .whenObserved(Handling.PLAIN)
                        .note("Sealed mappings could not be restored."),
                refused(MAP_SHADOW_STACK, "map_shadow_stack(pointer address, size, flags)", Errno.ENOSYS)
                        .note("Shadow stacks are not recorded."),
                refused(MEMFD_SECRET, "memfd_secret(flags)", Errno.ENOSYS)
                        .whenObserved(Handling.PLAIN)
                        .note("A checkpoint could not read its pages."),
                refused(PKEY_ALLOC, "pkey_alloc(flags, flags rights)", Errno.ENOSPC)
                        .whenObserved(Handling.SPECIAL)
                        .note("As on a CPU without protection keys."),
                plain(PKEY_FREE, "pkey_free(int key)"));
    }

    private static List<Row> advice() {
        return List.of(
                plain(0, "MADV_NORMAL"),
                plain(1, "MADV_RANDOM"),
                plain(2, "MADV_SEQUENTIAL"),
                plain(3, "MADV_WILLNEED"),
                special(4, "MADV_DONTNEED"),
                special(8, "MADV_FREE").whenObserved(Handling.PLAIN),
                special(9, "MADV_REMOVE"),
                special(10, "MADV_DONTFORK"),
                special(11, "MADV_DOFORK"),
                plain(12, "MADV_MERGEABLE"),
                plain(13, "MADV_UNMERGEABLE"),
                plain(14, "MADV_HUGEPAGE"),
                plain(15, "MADV_NOHUGEPAGE"),
                plain(16, "MADV_DONTDUMP"),
                plain(17, "MADV_DODUMP"),
                special(18, "MADV_WIPEONFORK"),
                special(19, "MADV_KEEPONFORK"),
                plain(20, "MADV_COLD"),
                plain(21, "MADV_PAGEOUT"),
                plain(22, "MADV_POPULATE_READ"),
                plain(23, "MADV_POPULATE_WRITE"),
                special(24, "MADV_DONTNEED_LOCKED"),
                special(25, "MADV_COLLAPSE"),
                refused(100, "MADV_HWPOISON", Errno.EINVAL).whenObserved(Handling.PLAIN),
                refused(101, "MADV_SOFT_OFFLINE", Errno.EINVAL).whenObserved(Handling.PLAIN),
                special(102, "MADV_GUARD_INSTALL"),
                plain(103, "MADV_GUARD_REMOVE"));
    }
}
