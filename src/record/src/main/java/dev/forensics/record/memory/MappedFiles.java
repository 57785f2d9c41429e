package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.record.plan.ProgramPlan;
import dev.forensics.record.plan.ProgramPlans;
import dev.forensics.record.ring.Journal;
import dev.forensics.trace.checkpoint.Mapping;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The files behind a service's mappings. Clean pages of these are not stored: checkpoints refer to a copy of the file. */
public final class MappedFiles implements AutoCloseable {
    /** Each holds a descriptor. Beyond this many, the pages of further files are stored like any others. */
    private static final int MOST_OPEN_FILES = 4000;

    public final FileWatches watches = new FileWatches(this);

    private final Journal journal;
    private final Map<FileKey, MappedFile> files = new HashMap<>();
    private final FileKeys keys = new FileKeys();
    private final ProgramPlans plans;
    private boolean hasNewDataFile;

    public MappedFiles(Journal journal) {
        this.journal = journal;
        this.plans = new ProgramPlans(journal);
    }

    /** What that program did with its files in earlier runs. */
    public ProgramPlan planOf(String executable) {
        return plans.of(executable);
    }

    /** {@code descriptor} is the one that the process has just mapped, or negative. Empty if the file is out of reach. */
    public Optional<MappedFile> find(int pid, MapsEntry entry, int descriptor) {
        if (!entry.isFile()) {
            return Optional.empty();
        }
        FileKey key = keyOf(pid, entry, descriptor);
        MappedFile known = files.get(key);
        if (known != null || files.size() >= MOST_OPEN_FILES) {
            return Optional.ofNullable(known);
        }
        Optional<MappedFile> opened = MappedFileSearch.open(pid, entry, descriptor)
                .flatMap(file -> file.status().map(status -> new MappedFile(file, status, journal)));
        opened.ifPresent(file -> {
            files.put(key, file);
            hasNewDataFile |= !file.isElf();
        });
        return opened;
    }

    public FileKey keyOf(int pid, MapsEntry entry) {
        return keyOf(pid, entry, -1);
    }

    /** For a whole mapping that has just been made, from this descriptor. */
    public FileKey keyOf(int pid, MapsEntry entry, int descriptor) {
        return keys.of(pid, entry, descriptor);
    }

    /** For a mapping that has just been made: whatever happened to the file before does not matter. */
    public void refresh(MappedFile file) {
        file.refreshForNewMapping();
    }

    /** For a mapping that has been there since the last look. */
    public void dropOutdatedCopies(MappedFile file) {
        file.refresh();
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

    public void expectUnreportedWrites(long inode) {
        hasNewDataFile = true;
        noteOwnWrite(inode);
    }

    /** Whether the agents need {@link #dataFileInodes} anew: it has grown, or they must announce their writes again. */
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
        watches.close();
        dropUnusedBefore(Integer.MAX_VALUE);
    }
}
