package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileStatus;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Tells mapped files apart. The layers of an overlay, and the subvolumes of btrfs, number their inodes independently, but
 * have one device in /proc/PID/maps. Only stat gives each a device of its own.
 */
final class FileKeys {
    private static final int MOST_REMEMBERED = 16384;

    private final Map<View, FileKey> byView = leastRecentlyUsed();
    /** For a file that is out of reach by now, as a deleted one is without privileges. */
    private final Map<Name, FileKey> byName = leastRecentlyUsed();

    private record View(int pid, long start, Name name) {}

    private record Name(FileKey listed, String path) {}

    private static <K> Map<K, FileKey> leastRecentlyUsed() {
        return new LinkedHashMap<>(16, 0.75f, true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<K, FileKey> eldest) {
                return size() > MOST_REMEMBERED;
            }
        };
    }

    /** {@code descriptor} is the one that the process has just mapped, or negative. */
    FileKey of(int pid, MapsEntry entry, int descriptor) {
        FileKey listed = FileKey.of(entry);
        boolean isOnOneDisk = entry.device() >>> Integer.SIZE != 0;
        if (!entry.isFile() || isOnOneDisk || listed.isSystemV()) {
            return listed;
        }
        Name name = new Name(listed, entry.name());
        View view = new View(pid, entry.start() - entry.offset(), name);
        FileKey key = descriptor < 0 ? byView.get(view) : null;
        if (key == null) {
            key = statusOf(pid, entry, descriptor)
                    .map(status -> new FileKey(asInMaps(status.device()), entry.inode(), false))
                    .orElse(byName.getOrDefault(name, listed));
            byView.put(view, key);
            byName.put(name, key);
        }
        return key;
    }

    private static Optional<FileStatus> statusOf(int pid, MapsEntry entry, int descriptor) {
        Optional<Descriptor> file = MappedFileSearch.open(pid, entry, descriptor);
        Optional<FileStatus> status = file.flatMap(Descriptor::status);
        file.ifPresent(Descriptor::close);
        return status;
    }

    /** Stat has twelve bits of the major number in the middle of the minor one. */
    private static long asInMaps(long device) {
        return ((device >> 8) & 0xfff) << Integer.SIZE | ((device >> 12) & 0xfff00) | (device & 0xff);
    }
}
