package dev.forensics.daemon.host;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.FileStatus;
import java.util.List;

/** Who is asking, as the kernel tells it. The pid is zero if the process is outside the daemon's pid namespace. */
public record Peer(int pid, int uid, int gid) {
    public static boolean isAdministrator(int uid) {
        return uid == 0 || uid == Posix.UID;
    }

    public boolean isAdministrator() {
        return isAdministrator(uid);
    }

    /** The owner of what this peer starts. Root and the daemon's user count as one. */
    public int asOwner() {
        return isAdministrator() ? Posix.UID : uid;
    }

    public boolean mayReach(int owner) {
        return isAdministrator() || owner == uid;
    }

    /** Follows the kernel's rule for ptrace: the same ids, dumpable, and no capability that the peer lacks. */
    public boolean mayRecord(int process) {
        return isAdministrator()
                || (hasOnly(process, "Uid", uid)
                        && hasOnly(process, "Gid", gid)
                        && FileStatus.ofPath("/proc/" + process + "/mem")
                                .filter(memory -> memory.owner() == uid)
                                .isPresent()
                        && (capabilities(process) & ~(hasOnly(pid, "Uid", uid) ? capabilities(pid) : 0)) == 0);
    }

    private static boolean hasOnly(int process, String key, int id) {
        List<String> ids = ProcFiles.field(process, "status", key);
        return !ids.isEmpty() && ids.stream().allMatch(Integer.toUnsignedString(id)::equals);
    }

    private static long capabilities(int process) {
        List<String> mask = ProcFiles.field(process, "status", "CapPrm");
        return mask.isEmpty() ? 0 : Long.parseUnsignedLong(mask.get(0), 16);
    }

    @Override
    public String toString() {
        return "uid " + Integer.toUnsignedString(uid) + " (pid " + pid + ")";
    }
}
