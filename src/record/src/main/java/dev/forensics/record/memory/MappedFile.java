package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.code.CodeFile;
import dev.forensics.record.ring.Journal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A file that the service has mapped, held open so that a deploy cannot take it away, and its copies in the ring. */
public final class MappedFile implements AutoCloseable {
    /** Of a larger file that is not ELF, only the mapped parts are kept. */
    private static final long LARGEST_WHOLE_FILE = 16 << 20;
    /** Up to this size a data file is copied before the program goes on, so that its next write cannot get in. */
    private static final long LARGEST_IMMEDIATE_COPY = 16 << 20;
    /** So is a program of this age, which a build or a script may well overwrite as soon as it has run. */
    private static final long YOUNG_PROGRAM_NS = 60_000_000_000L;
    /** A time of modification is coarse: within this, a second change may not show. */
    private static final long TIME_GRAIN_NS = 20_000_000;

    private static final byte[] ELF_MAGIC = {0x7f, 'E', 'L', 'F'};

    private final Descriptor file;
    private final Journal journal;
    private final boolean isElf;
    private final List<Copy> copies = new ArrayList<>();
    private FileStatus status;
    private boolean wasFresh;
    private boolean wasWrittenByService;
    private boolean isWritableByService;
    private int lastUsedSegment = -1;
    private @Nullable Content copied;

    /** What the whole file held while it had that status. */
    private record Content(FileStatus status, long checksum) {}

    /** {@code start} is the offset in the file at which the stored copy begins. */
    public static final class Copy {
        private final long id;
        private final long start;
        private final long end;
        private int usedInSegment;

        private Copy(long id, long start, long end, int segment) {
            this.id = id;
            this.start = start;
            this.end = end;
            this.usedInSegment = segment;
        }

        public long id() {
            return id;
        }

        public long start() {
            return start;
        }
    }

    MappedFile(Descriptor file, FileStatus status, Journal journal) {
        this.file = file;
        this.status = status;
        this.journal = journal;
        byte[] magic = new byte[ELF_MAGIC.length];
        file.read(0, magic, 0, magic.length);
        this.isElf = Arrays.equals(magic, ELF_MAGIC);
    }

    public boolean isElf() {
        return isElf;
    }

    public Optional<CodeFile> code() {
        return isElf ? CodeFile.of(file, status) : Optional.empty();
    }

    Descriptor descriptor() {
        return file;
    }

    int lastUsedSegment() {
        return lastUsedSegment;
    }

    void noteOwnWrite() {
        wasWrittenByService = true;
        expectOwnWrites();
    }

    public void expectOwnWrites() {
        isWritableByService = true;
    }

    /** If so, processes that map it depend on each other as if they shared memory. */
    public boolean isWritableByService() {
        return isWritableByService;
    }

    /** As of its last copy. */
    public FileStatus status() {
        return status;
    }

    /** Whether any change since its last copy would show in its time of modification. */
    public boolean isSettled() {
        return !wasFresh && !isWritableByService;
    }

    void forgetCopies() {
        copies.clear();
    }

    /** Drops copies that are out of date. */
    void refresh() {
        refresh(file.status().orElse(status));
    }

    /**
     * A file can get new content with its old size and time of modification, as by {@code cp -p}. Only its time of
     * change shows that. A deletion changes that time too, so it is heeded only when the file is mapped anew.
     */
    void refreshForNewMapping() {
        FileStatus now = file.status().orElse(status);
        if (now.changedNs() != status.changedNs()) {
            copies.clear();
            status = now;
            wasWrittenByService = false;
            wasFresh = false;
        } else {
            refresh(now);
        }
    }

    private void refresh(FileStatus now) {
        boolean hasChanged = !now.hasSameContentAs(status);
        if (hasChanged || wasWrittenByService || wasFresh) {
            copies.clear();
        }
        status = hasChanged ? now : status;
        wasWrittenByService = false;
        wasFresh = false;
    }

    /** A copy that covers the mapping, and that the ring keeps for as long as {@code segment}. */
    Copy copyFor(MapsEntry entry, int segment) {
        lastUsedSegment = journal.segment();
        for (Copy copy : copies) {
            if (copy.start <= entry.offset() && entry.offset() + entry.length() <= copy.end) {
                if (copy.usedInSegment < segment) {
                    copy.usedInSegment = segment;
                    journal.writer().submit(0, ring -> ring.useFile(segment, copy.id));
                }
                return copy;
            }
        }
        boolean isWhole = isElf || status.size() <= LARGEST_WHOLE_FILE;
        Copy copy = new Copy(
                journal.nextId(),
                isWhole ? 0 : entry.offset(),
                isWhole ? Long.MAX_VALUE : entry.offset() + entry.length(),
                segment);
        store(copy, Math.max(0, Math.min(copy.end, status.size()) - copy.start));
        copies.add(copy);
        wasFresh |= ageNs() < TIME_GRAIN_NS;
        return copy;
    }

    private long ageNs() {
        return ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now())
                - Math.max(status.modifiedNs(), status.changedNs());
    }

    /** Copies that the ring has evicted, or is about to, cannot be used again. */
    void dropCopiesBefore(int segment) {
        copies.removeIf(copy -> copy.usedInSegment < segment);
    }

    private void store(Copy copy, long length) {
        boolean isImmediate = (!isElf || ageNs() < YOUNG_PROGRAM_NS) && length <= LARGEST_IMMEDIATE_COPY;
        int segment = copy.usedInSegment;
        try {
            FileChannel source = isImmediate ? snapshot(copy.start, length) : FileChannel.open(file.path());
            long offset = isImmediate ? 0 : copy.start;
            RangeSet data = isImmediate || isElf ? RangeSet.of(0, length) : file.dataWithin(offset, offset + length);
            journal.writer()
                    .submit(
                            isImmediate ? (int) length : 0,
                            ring -> ring.addFile(segment, copy.id, source, offset, length, data),
                            () -> closeQuietly(source));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private FileChannel snapshot(long start, long length) throws IOException {
        try (Descriptor copy = Descriptor.memoryFile("forensics-copy", length)) {
            long checksum = read(start, length, copy);
            copied = length == status.size() ? new Content(status, checksum) : null;
            return FileChannel.open(copy.path(), StandardOpenOption.READ);
        }
    }

    /** Returns the checksum. */
    private long read(long start, long length, @Nullable Descriptor copy) {
        CRC32C checksum = new CRC32C();
        byte[] part = new byte[(int) Math.min(Kernel.pageEnd(length), 1 << 20)];
        for (long at = 0; at < length; at += part.length) {
            int got = file.read(start + at, part, 0, part.length);
            checksum.update(part, 0, got);
            if (copy != null) {
                copy.write(at, part, 0, got);
            }
        }
        return checksum.getValue();
    }

    /** Whether only its times were set, as git does with an object that it finds stored. A write sets no time of access. */
    boolean wasOnlyTouched(FileStatus before, FileStatus now) {
        if (copied == null
                || !copied.status.hasSameContentAs(before)
                || now.size() != before.size()
                || now.accessedNs() < now.modifiedNs()
                || read(0, now.size(), null) != copied.checksum) {
            return false;
        }
        copied = new Content(now, copied.checksum);
        return true;
    }

    private static void closeQuietly(FileChannel channel) {
        try {
            channel.close();
        } catch (IOException onlyRead) {
            // Nothing was written through it, so nothing is lost.
        }
    }

    @Override
    public void close() {
        file.close();
    }
}
