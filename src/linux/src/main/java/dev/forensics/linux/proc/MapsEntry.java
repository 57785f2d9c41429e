package dev.forensics.linux.proc;

import dev.forensics.linux.sys.Kernel;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** One line of /proc/PID/maps. */
public record MapsEntry(
        long start, long end, int protection, boolean shared, long offset, long device, long inode, String path) {
    private static final String DELETED = " (deleted)";

    /** Leaves out the vsyscall page, which is no part of the address space. */
    public static List<MapsEntry> parse(byte[] maps) {
        List<MapsEntry> entries = new ArrayList<>();
        String text = new String(maps, StandardCharsets.UTF_8);
        for (int at = 0, end; (end = text.indexOf('\n', at)) >= 0; at = end + 1) {
            MapsEntry entry = parseLine(text, at, end);
            if (entry.start >= 0) {
                entries.add(entry);
            }
        }
        return entries;
    }

    private static MapsEntry parseLine(String text, int start, int end) {
        int dash = text.indexOf('-', start);
        int rights = text.indexOf(' ', dash) + 1;
        int major = text.indexOf(' ', rights + 5) + 1;
        int minor = text.indexOf(':', major) + 1;
        int inode = text.indexOf(' ', minor) + 1;
        int path = text.indexOf(' ', inode);
        int protection = (text.charAt(rights) == 'r' ? Kernel.PROT_READ : 0)
                | (text.charAt(rights + 1) == 'w' ? Kernel.PROT_WRITE : 0)
                | (text.charAt(rights + 2) == 'x' ? Kernel.PROT_EXEC : 0);
        return new MapsEntry(
                Long.parseUnsignedLong(text, start, dash, 16),
                Long.parseUnsignedLong(text, dash + 1, rights - 1, 16),
                protection,
                text.charAt(rights + 3) == 's',
                Long.parseUnsignedLong(text, rights + 5, major - 1, 16),
                (Long.parseLong(text, major, minor - 1, 16) << 32) | Long.parseLong(text, minor, inode - 1, 16),
                Long.parseUnsignedLong(text, inode, path, 10),
                text.substring(path, end).stripLeading());
    }

    public long length() {
        return end - start;
    }

    public boolean contains(long address) {
        return address >= start && address < end;
    }

    public boolean isFile() {
        return device != 0;
    }

    public boolean isWritable() {
        return (protection & Kernel.PROT_WRITE) != 0;
    }

    public boolean isExecutable() {
        return (protection & Kernel.PROT_EXEC) != 0;
    }

    public boolean isStack() {
        return path.equals("[stack]");
    }

    public boolean isVdso() {
        return path.equals("[vdso]");
    }

    /** Pages that the kernel keeps changing, for the vDSO to read. */
    public boolean isKernelData() {
        return path.startsWith("[vvar") || path.equals("[uprobes]");
    }

    /** Code that the kernel maps for its uprobes. */
    public boolean isForProbes() {
        return path.startsWith("[uprobes");
    }

    public boolean isDeleted() {
        return path.endsWith(DELETED);
    }

    /** Shared memory that has no descriptor, and that only a fork can pass on. */
    public boolean isAnonymousShared() {
        return path.equals("/dev/zero" + DELETED);
    }

    /** Memory that never had a name in a file system. */
    public boolean isNamelessMemory() {
        return isAnonymousShared()
                || isSystemV()
                || (isDeleted() && (path.startsWith("/memfd:") || path.startsWith("/anon_hugepage")));
    }

    /** What the kernel writes to at any time: the ring of a packet or XDP socket or of perf events, or a BPF map. */
    public boolean isKernelRing() {
        return path.startsWith("socket:[")
                || path.equals("anon_inode:[perf_event]")
                || path.equals("anon_inode:bpf-map");
    }

    public boolean isSystemV() {
        return path.startsWith("/SYSV") && isDeleted();
    }

    /** The path as it was before any deletion. */
    public String name() {
        return isDeleted() ? path.substring(0, path.length() - DELETED.length()) : path;
    }

    /** The kernel's own link to the mapped file. Opening it takes CAP_SYS_ADMIN. */
    public String linkIn(int pid) {
        return "/proc/" + pid + "/map_files/" + Long.toHexString(start) + "-" + Long.toHexString(end);
    }

    /** The part between two addresses. */
    public MapsEntry within(long from, long to) {
        long first = Math.max(start, from);
        return new MapsEntry(first, Math.min(end, to), protection, shared, offset + first - start, device, inode, path);
    }
}
