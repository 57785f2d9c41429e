package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.record.ring.Journal;
import dev.forensics.trace.checkpoint.Mapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The files behind a service's mappings. Clean pages of these are not stored: checkpoints refer to a copy of the file. */
public final class MappedFiles implements AutoCloseable {
    /** Each holds a descriptor. Beyond this many, the pages of further files are stored like any others. */
    private static final int MOST_OPEN_FILES = 4000;

    private final Journal journal;
    private final Map<FileKey, MappedFile> files = new HashMap<>();
    private boolean hasNewDataFile;

    public MappedFiles(Journal journal) {
        this.journal = journal;
    }

    /** {@code descriptor} is the one that the process has just mapped, or negative. Empty if the file is out of reach. */
    public Optional<MappedFile> find(int pid, MapsEntry entry, int descriptor) {
        MappedFile known = files.get(FileKey.of(entry));
        if (known != null || !entry.isFile() || files.size() >= MOST_OPEN_FILES) {
            return Optional.ofNullable(known);
        }
        Optional<MappedFile> opened = open(pid, entry, descriptor)
                .flatMap(file -> file.status().map(status -> new MappedFile(file, status, journal)));
        opened.ifPresent(file -> {
            files.put(FileKey.of(entry), file);
            hasNewDataFile |= !file.isElf();
        });
        return opened;
    }

    /** Only the very file that the process has mapped is ever opened, so nothing is read that it could not read. */
    static Optional<Descriptor> open(int pid, MapsEntry entry, int descriptor) {
        String process = "/proc/" + pid;
        List<String> paths = new ArrayList<>();
        paths.add(process + "/map_files/" + Long.toHexString(entry.start()) + "-" + Long.toHexString(entry.end()));
        if (descriptor >= 0) {
            paths.add(process + "/fd/" + descriptor);
        }
        paths.add(process + "/root" + entry.path());
        paths.add(process + "/exe");
        for (String path : paths) {
            // Checked before, because opening a device has effects, and after, because a path can be swapped.
            if (isMapped(FileStatus.ofPath(path), entry)) {
                Optional<Descriptor> file = Descriptor.open(path, Descriptor.READ_ONLY);
                if (isMapped(file.flatMap(Descriptor::status), entry)) {
                    return file;
                }
                file.ifPresent(Descriptor::close);
            }
        }
        return Optional.empty();
    }

    private static boolean isMapped(Optional<FileStatus> status, MapsEntry entry) {
        return status.isPresent() && status.get().isRegular() && status.get().inode() == entry.inode();
    }

    /** For a mapping that has just been made: whatever happened to the file before does not matter. */
    public void refresh(MappedFile file) {
        file.refresh();
    }

    /** For a mapping that has been there since the last look. */
    public void checkUnchanged(MappedFile file, MapsEntry entry) {
        if (file.refresh()) {
            journal.warn(
                    entry.name() + " was changed from outside while it was mapped, so replay may diverge there",
                    entry.name());
        }
    }

    public Mapping describe(MappedFile file, MapsEntry entry, int segment) {
        MappedFile.Copy copy = file.copyFor(entry, segment);
        return new Mapping(
                entry.start(),
                entry.end(),
                entry.protection(),
                Mapping.Kind.FILE,
                copy.id(),
                entry.offset() - copy.start(),
                entry.name());
    }

    public void noteOwnWrite(long inode) {
        files.forEach((key, file) -> {
            if (key.inode() == inode) {
                file.noteOwnWrite();
            }
        });
    }

    /** Whether {@link #dataFileInodes} has grown since the last call. */
    public boolean takeNewDataFiles() {
        boolean had = hasNewDataFile;
        hasNewDataFile = false;
        return had;
    }

    /** The files that the program might also write to. */
    public List<Long> dataFileInodes() {
        return files.entrySet().stream()
                .filter(entry -> !entry.getValue().isElf())
                .map(entry -> entry.getKey().inode())
                .toList();
    }

    /** Lets go of what no group has needed since {@code segment} began. */
    public void dropUnusedBefore(int segment) {
        files.values().removeIf(file -> {
            boolean isUnused = file.lastUsedSegment() < segment;
            if (isUnused) {
                file.close();
            }
            return isUnused;
        });
    }

    /** Before an eviction, which may delete them. */
    public void dropCopiesBefore(int segment) {
        files.values().forEach(file -> file.dropCopiesBefore(segment));
    }

    public void forgetCopies() {
        files.values().forEach(MappedFile::forgetCopies);
    }

    @Override
    public void close() {
        dropUnusedBefore(Integer.MAX_VALUE);
    }
}
