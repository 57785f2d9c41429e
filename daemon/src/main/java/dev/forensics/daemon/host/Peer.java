package dev.forensics.daemon.host;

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

    @Override
    public String toString() {
        return "uid " + Integer.toUnsignedString(uid) + " (pid " + pid + ")";
    }
}
