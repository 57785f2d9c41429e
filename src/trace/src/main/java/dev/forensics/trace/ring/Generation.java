package dev.forensics.trace.ring;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.frame.FileContent;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameHeader;
import dev.forensics.trace.frame.FrameType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * All that a ring has stored since it was last cleared. Clearing starts another generation, so that snapshots can go
 * on reading this one.
 */
final class Generation {
    /** Each open queue costs descriptors and mappings, and older segments are seldom appended to. */
    private static final int MAX_OPEN_SEGMENTS = 3;

    final Path directory;
    final NavigableMap<Integer, Segment> segments = new TreeMap<>();
    final BaseImage base;
    final FileShelf files;

    /** The spaces whose pages have not been given up. */
    final Set<Long> heldSpaces = new HashSet<>();

    /** Snapshots that are open. */
    int pins;

    private final Path segmentDirectory;
    private final Deque<Segment> recentlyWritten = new ArrayDeque<>();
    private long ringBytes;

    Generation(Path directory) throws IOException {
        this.directory = directory;
        segmentDirectory = Files.createDirectories(directory.resolve("segments"));
        files = new FileShelf(directory.resolve("files"));
        base = new BaseImage(directory);
    }

    /** Loads what an earlier process left, up to the first damaged frame, and deletes the rest. */
    void recover() throws IOException {
        base.recover();
        heldSpaces.addAll(base.spaces());
        boolean intact = true;
        for (Path entry : Disk.list(segmentDirectory)) {
            Segment segment = Segment.at(entry);
            if (segment == null || segment.number <= base.lastFolded() || !intact) {
                Disk.deleteTree(entry);
                continue;
            }
            intact = segment.recover(frame -> {
                noteSpace(frame.header);
                if (frame.header.type() == FrameType.FILE_USE) {
                    files.recover(frame.header.owner(), FileContent.decode(frame.payload()));
                    segment.fileIds.add(frame.header.owner());
                }
            });
            segments.put(segment.number, segment);
            ringBytes += segment.bytes();
        }
        dropUnusedFiles();
    }

    long ringBytes() {
        return ringBytes;
    }

    int nextSegment() {
        return (segments.isEmpty() ? base.lastFolded() : segments.lastKey()) + 1;
    }

    void begin(int number, long startNs) throws IOException {
        if (number < nextSegment()) {
            throw new ForensicsException("cannot begin segment " + number + ": the ring's next is " + nextSegment());
        }
        segments.put(number, Segment.create(segmentDirectory, number, startNs));
    }

    Segment segment(int number) {
        Segment segment = segments.get(number);
        if (segment == null) {
            throw new ForensicsException("segment " + number + " is not in the ring: it was evicted or never begun");
        }
        return segment;
    }

    void append(Segment segment, Frame frame) throws IOException {
        recentlyWritten.remove(segment);
        recentlyWritten.addLast(segment);
        if (recentlyWritten.size() > MAX_OPEN_SEGMENTS) {
            recentlyWritten.removeFirst().rest();
        }
        long before = segment.bytes();
        try {
            segment.append(frame);
            noteSpace(frame.header);
        } finally {
            ringBytes += segment.bytes() - before;
        }
    }

    private void noteSpace(FrameHeader header) {
        if (header.type() == FrameType.PAGES) {
            heldSpaces.add(header.owner());
        } else if (header.type() == FrameType.RETAIN && header.rawLength() == 0) {
            heldSpaces.remove(header.owner());
        }
    }

    Set<Long> filesUsedAfter(int number) {
        Set<Long> used = new HashSet<>();
        segments.tailMap(number, false).values().forEach(segment -> used.addAll(segment.fileIds));
        return used;
    }

    void dropUnusedFiles() throws IOException {
        files.retain(filesUsedAfter(ChunkRef.BASE_SEGMENT));
    }

    /** Deletes the segments that the base image now includes. */
    void dropFolded() throws IOException {
        Map<Integer, Segment> folded = segments.headMap(base.lastFolded(), true);
        List<Segment> dropped = List.copyOf(folded.values());
        folded.clear();
        recentlyWritten.removeAll(dropped);
        for (Segment segment : dropped) {
            ringBytes -= segment.bytes();
            segment.closeWriter();
        }
        for (Segment segment : dropped) {
            segment.delete();
        }
        dropUnusedFiles();
    }

    void closeWriters() {
        recentlyWritten.forEach(Segment::closeWriter);
        recentlyWritten.clear();
    }
}
