package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;

/** Which file a mapping shows. A System V segment's inode is its id, so those are told apart too. */
public record FileKey(long device, long inode, boolean isSystemV) {
    /** As /proc/PID/maps has it, where two files can look the same. {@link MappedFiles#keyOf} is exact. */
    public static FileKey of(MapsEntry entry) {
        return new FileKey(entry.device(), entry.inode(), entry.isSystemV());
    }

    /** Written out, since the generated ones are slow until they are compiled, and each pause calls them often. */
    @Override
    public boolean equals(Object other) {
        return other instanceof FileKey key && device == key.device && inode == key.inode && isSystemV == key.isSystemV;
    }

    @Override
    public int hashCode() {
        return (int) (31 * device + inode);
    }
}
