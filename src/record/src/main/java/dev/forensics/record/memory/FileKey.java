package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;

/** A mapped file as /proc/PID/maps names it. A System V segment's inode is its id, so those are told apart too. */
public record FileKey(long device, long inode, boolean isSystemV) {
    public static FileKey of(MapsEntry entry) {
        return new FileKey(entry.device(), entry.inode(), entry.path().startsWith("/SYSV") && entry.isDeleted());
    }
}
