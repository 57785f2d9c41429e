package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.Descriptor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One watch for each of a service's mapped files. */
public final class FileWatches implements AutoCloseable {
    private final MappedFiles files;
    private final Map<FileKey, FileWatch> current = new HashMap<>();
    /** Those whose inode numbers have gone to other files. */
    private final List<FileWatch> replaced = new ArrayList<>();
    /** By executable: what its next run may map without asking. */
    private final Map<String, Set<FileWatch>> planned = new HashMap<>();

    FileWatches(MappedFiles files) {
        this.files = files;
    }

    /** {@code descriptor} is the one that the process has just mapped, or negative. Empty if the file is out of reach. */
    public Optional<FileWatch> of(int pid, MapsEntry entry, int descriptor, boolean isObject) {
        if (!entry.isFile() || entry.isNamelessMemory()) {
            return Optional.empty();
        }
        FileKey key = files.keyOf(pid, entry);
        FileWatch known = current.get(key);
        if (known != null && known.hasLostItsFile()) {
            replaced.add(known);
            current.remove(key);
        } else if (known != null && isObject && known.isWrittenThroughMapping()) {
            return Optional.of(known);
        }
        if (isObject) {
            return MappedFileSearch.open(pid, entry, descriptor).flatMap(file -> ofObject(key, entry, file));
        }
        return files.find(pid, entry, descriptor).map(file -> {
            FileWatch watch = current.computeIfAbsent(key, unused -> new FileWatch(entry, file.status(), file.isElf()));
            watch.followCopy(file, entry.shared());
            return watch;
        });
    }

    private Optional<FileWatch> ofObject(FileKey key, MapsEntry entry, Descriptor file) {
        try (file) {
            return file.status().map(status -> {
                FileWatch watch = current.computeIfAbsent(key, unused -> new FileWatch(entry, status, false));
                watch.followObject(file);
                return watch;
            });
        }
    }

    /** After a write that the stream is about to show. Returns the watches of files with that number. */
    public List<FileWatch> noteOwnWrite(long inode) {
        List<FileWatch> written = current.entrySet().stream()
                .filter(entry -> entry.getKey().inode() == inode)
                .map(Map.Entry::getValue)
                .toList();
        written.forEach(FileWatch::noteOwnWrite);
        return written;
    }

    public void plan(String executable, FileKey key) {
        Optional.ofNullable(current.get(key))
                .ifPresent(watch -> planned.computeIfAbsent(executable, unused -> new HashSet<>())
                        .add(watch));
    }

    public Set<FileWatch> plannedFor(String executable) {
        return planned.getOrDefault(executable, Set.of());
    }

    /** At the start of a segment, which plans do not outlast. */
    public void retain(Set<FileWatch> used) {
        planned.clear();
        for (var watches : List.of(current.values(), replaced)) {
            watches.stream().filter(watch -> !used.contains(watch)).forEach(FileWatch::close);
            watches.retainAll(used);
        }
    }

    @Override
    public void close() {
        retain(Set.of());
    }
}
