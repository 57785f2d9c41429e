package dev.forensics.trace.ring;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.FileContent;
import dev.forensics.trace.frame.FormatLimits;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameType;
import dev.forensics.trace.page.PageAddresses;
import dev.forensics.trace.page.PageImage;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.slf4j.Logger;

/**
 * The recent past of one service, on disk and within limits.
 *
 * <p>A <i>segment</i> is a service-wide epoch, a <i>stream</i> is one group's events and checkpoints, and a
 * <i>space</i> is a set of pages. The order of the recording is the base image, then the segments, each in the order of
 * appending. A write that fails throws {@link RingFullException} and has no effect.
 *
 * <p>One thread writes. The methods are synchronized because snapshots are closed by others.
 */
public final class Ring implements AutoCloseable {
    private static final Logger LOG = Log.of(Ring.class);

    private final RingDirectory directory;
    private final RingLimits limits;
    private final Evictor evictor;
    private final FrameEncoder encoder = new FrameEncoder();
    private Generation current;
    private int nextSegment;
    private boolean closed;
    private volatile RingUsage usage;

    @FunctionalInterface
    private interface Change {
        void run() throws IOException;
    }

    private Ring(RingDirectory directory, RingLimits limits) throws IOException {
        this.directory = directory;
        this.limits = limits;
        evictor = new Evictor(limits);
        current = directory.recover();
        nextSegment = current.nextSegment();
        usage = measure();
        LOG.debug("{}: opened with {}, and holds {}", directory.path, limits, usage);
    }

    /** Creates the directory with mode 0700, or recovers what is in it, and locks it. */
    public static Ring open(Path directory, RingLimits limits) {
        try {
            RingDirectory locked = new RingDirectory(directory);
            try {
                return new Ring(locked, limits);
            } catch (IOException | RuntimeException e) {
                locked.close();
                throw e;
            }
        } catch (IOException e) {
            throw new ForensicsException("cannot open the ring in " + directory + ": " + Disk.reason(e), e);
        }
    }

    /** Deletes a ring that is not open, if it exists. */
    public static void delete(Path directory) {
        if (!Files.exists(directory)) {
            return;
        }
        try (RingDirectory locked = new RingDirectory(directory)) {
            locked.delete();
        } catch (IOException e) {
            throw new ForensicsException("cannot delete the ring in " + directory + ": " + Disk.reason(e), e);
        }
    }

    /** Loads Chronicle and zstd, which takes about a second, so that the first append does not have to. */
    public static void warmUp() {
        RingWarmUp.run();
    }

    /** The first segment number that has not been used. */
    public synchronized int nextSegment() {
        return nextSegment;
    }

    public synchronized void beginSegment(int segment, long startNs) {
        change(() -> {
            current.begin(segment, startNs);
            nextSegment = segment + 1;
            LOG.debug("{}: segment {} begins after {}", directory.path, segment, usage);
        });
    }

    /** Appends an EVENTS, CHECKPOINT or NOTE chunk of up to 64 MiB. */
    public synchronized void append(int segment, ChunkKind kind, long stream, byte[] payload) {
        if (kind == ChunkKind.PAGES || kind == ChunkKind.RETAIN) {
            throw new ForensicsException(kind + " chunks are stored with appendPages and retainPages");
        }
        change(() ->
                current.append(current.segment(segment), encoder.encode(FrameType.of(kind), segment, stream, payload)));
    }

    /** Stores up to 256 pages from the start of {@code pages}. They replace earlier versions. */
    public synchronized void appendPages(int segment, long space, long[] addresses, byte[] pages) {
        if (addresses.length > FormatLimits.MAX_PAGES_PER_CHUNK
                || pages.length < addresses.length * PageImage.PAGE_SIZE) {
            throw new ForensicsException("a chunk holds at most 256 pages, and needs 4096 bytes for each");
        }
        PageAddresses.requireAligned(addresses);
        if (addresses.length > 0) {
            change(() ->
                    current.append(current.segment(segment), encoder.encodePages(segment, space, addresses, pages)));
        }
    }

    /** Gives up the space's pages outside the sorted start,end pairs. */
    public synchronized void retainPages(int segment, long space, long[] ranges) {
        PageAddresses.requireSortedRanges(ranges);
        change(() -> current.append(
                current.segment(segment), encoder.encode(FrameType.RETAIN, segment, space, Binary.toBytes(ranges))));
    }

    /** Gives up the pages of every space. Earlier checkpoints keep theirs until they are evicted. */
    public synchronized void releaseAllPages(int segment) {
        Set.copyOf(current.heldSpaces).forEach(space -> retainPages(segment, space, new long[0]));
    }

    /**
     * Copies a range of a file, padded with zeros if the file is shorter, and keeps it as long as the segment. An id
     * that the ring still has may be added again only with the same content.
     */
    public void addFile(int segment, long fileId, FileChannel source, long offset, long length) {
        addFile(segment, fileId, source, offset, length, RangeSet.of(0, Long.MAX_VALUE));
    }

    /** The same for a file that has only holes outside the offsets in {@code data}. */
    public synchronized void addFile(
            int segment, long fileId, FileChannel source, long offset, long length, RangeSet data) {
        if (offset < 0 || length < 0 || length > FormatLimits.MAX_FILE_BYTES || offset + length < 0) {
            throw new ForensicsException(
                    "cannot store " + length + " bytes at offset " + offset + " of a mapped file: the limit is 1 TiB");
        }
        change(() -> {
            LOG.trace("{}: storing {} bytes as file {}", directory.path, length, fileId);
            Segment user = current.segment(segment);
            long room = limits.maxBaseBytes() - current.base.usedBytes() - current.files.bytes();
            try {
                use(user, fileId, current.files.store(source, offset, length, data, encoder, room));
            } catch (IOException | ForensicsException e) {
                current.dropUnusedFiles();
                throw e;
            }
            current.base.trim(limits.maxBaseBytes() - current.files.bytes());
        });
    }

    /** Keeps a file as long as the segment. */
    public synchronized void useFile(int segment, long fileId) {
        FileContent content = current.files.content(fileId);
        if (content == null) {
            throw new ForensicsException("file " + fileId + " is not in the ring: it was evicted or never added");
        }
        change(() -> use(current.segment(segment), fileId, content));
    }

    /**
     * Folds into the base image the oldest segments below {@code firstOpenSegment} that the window does not need or
     * the budget does not allow. Does nothing while a snapshot is open.
     */
    public synchronized void evict(long nowNs, int firstOpenSegment) {
        if (current.pins == 0) {
            change(() -> evictor.evict(current, nowNs, firstOpenSegment));
        }
    }

    /** Whether the segments exceed their budget. False while a snapshot is open: a new segment would not help. */
    public synchronized boolean overBudget() {
        return current.pins == 0 && current.ringBytes() > limits.maxRingBytes();
    }

    /** Drops everything, the current segment too. Open snapshots keep what they have. */
    public synchronized void clear() {
        change(() -> {
            Generation old = current;
            LOG.debug("{}: cleared, with {} snapshots open", directory.path, old.pins);
            old.closeWriters();
            try {
                if (old.pins == 0) {
                    directory.discard(old.directory);
                }
            } finally {
                current = directory.newGeneration();
            }
        });
    }

    /** Frees the memory that only a busy ring needs. */
    public synchronized void shrink() {
        change(encoder::shrink);
    }

    /** Any thread may call this. It never waits. */
    public RingUsage usage() {
        return usage;
    }

    public synchronized RingSnapshot snapshot() {
        requireOpen();
        Generation pinned = current;
        pinned.pins++;
        LOG.debug("{}: a snapshot holds {}", directory.path, usage);
        return new RingSnapshot(pinned, () -> unpin(pinned));
    }

    /** Keeps what is stored. Open snapshots stay usable. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            try (directory;
                    encoder) {
                current.closeWriters();
            }
        }
    }

    private synchronized void unpin(Generation generation) {
        generation.pins--;
        if (generation.pins == 0 && !generation.equals(current) && !closed) {
            change(() -> directory.discard(generation.directory));
        }
    }

    private void use(Segment segment, long fileId, FileContent content) throws IOException {
        FileContent known = current.files.content(fileId);
        if (known != null && !known.equals(content)) {
            throw new ForensicsException("file " + fileId + " is already in the ring with other content");
        }
        if (!segment.fileIds.contains(fileId)) {
            current.append(segment, encoder.encode(FrameType.FILE_USE, segment.number, fileId, content.encode()));
            segment.fileIds.add(fileId);
            current.files.bind(fileId, content);
        }
    }

    private void change(Change change) {
        requireOpen();
        try {
            change.run();
        } catch (IOException e) {
            String message = "cannot write the ring in " + directory.path + ": " + Disk.reason(e);
            LOG.debug("{}", message);
            evictor.noteShortfall(message);
            throw new RingFullException(message, e);
        } catch (RingFullException e) {
            LOG.debug("{}: full: {}", directory.path, e.getMessage());
            evictor.noteShortfall(e.getMessage());
            throw e;
        } finally {
            usage = measure();
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new ForensicsException("the ring in " + directory.path + " is closed");
        }
    }

    private RingUsage measure() {
        Segment first = current.segments.isEmpty()
                ? null
                : current.segments.firstEntry().getValue();
        return new RingUsage(
                current.ringBytes(),
                current.base.bytes(),
                current.files.bytes(),
                first == null ? nextSegment : first.number,
                first == null ? 0 : first.startNs,
                evictor.shortfall());
    }
}
