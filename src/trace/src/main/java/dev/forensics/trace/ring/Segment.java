package dev.forensics.trace.ring;

import dev.forensics.linux.log.Log;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameSink;
import dev.forensics.trace.frame.FrameType;
import dev.forensics.trace.ring.queue.QueuePart;
import dev.forensics.trace.ring.queue.QueueReader;
import dev.forensics.trace.ring.queue.QueueWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * One segment of a ring: a directory named NUMBER_STARTNS with one or more queues in it.
 *
 * <p>A queue is written only by the writer that created it, so nothing ever waits for a lock or a torn document that a
 * killed process left.
 */
final class Segment {
    private static final Logger LOG = Log.of(Segment.class);
    private static final Pattern NAME = Pattern.compile("(\\d{10})_(-?\\d{1,19})");
    private static final long MAX_QUEUE_BYTES = 64 << 20;

    /** Estimates of the disk that Chronicle and the file system add. */
    private static final int QUEUE_OVERHEAD_BYTES = 72 << 10;

    private static final int FRAME_OVERHEAD_BYTES = 16;
    private static final int MOST_KEPT_BYTES = 128 << 10;

    final int number;
    final long startNs;
    final Set<Long> fileIds = new HashSet<>();

    private final Path directory;
    private final List<QueuePart> parts = new ArrayList<>();
    /** All its page changes while they are few. Opening its queue twice would be most of an idle service's eviction. */
    private @Nullable List<Frame> keptPageChanges = new ArrayList<>();

    private long pageChangeBytes;
    private @Nullable QueueWriter writer;
    private int nextPart;
    private long bytes;

    private Segment(Path directory, int number, long startNs) {
        this.directory = directory;
        this.number = number;
        this.startNs = startNs;
    }

    static Segment create(Path parent, int number, long startNs) throws IOException {
        return new Segment(
                Files.createDirectory(parent.resolve(Disk.numbered(number) + "_" + startNs)), number, startNs);
    }

    /** The segment in a directory, to be filled by {@link #recover}, or null if the name is not a segment's. */
    static @Nullable Segment at(Path directory) {
        Matcher name = NAME.matcher(Disk.name(directory));
        try {
            return name.matches()
                    ? new Segment(directory, Integer.parseInt(name.group(1)), Long.parseLong(name.group(2)))
                    : null;
        } catch (NumberFormatException e) {
            return null;
        }
    }

    /** Finds the complete frames and passes them on. Returns false if it had to stop at a damaged one. */
    boolean recover(FrameSink sink) throws IOException {
        keptPageChanges = null;
        boolean intact = true;
        for (Path queue : Disk.list(directory)) {
            if (!intact
                    || !Disk.name(queue).matches("0\\d{9}")
                    || !Files.exists(queue.resolve(QueueWriter.READY_FILE))) {
                Disk.deleteTree(queue);
                continue;
            }
            nextPart = Integer.parseInt(Disk.name(queue)) + 1;
            addPart(queue);
            try (QueueReader reader = new QueueReader(queue)) {
                for (Frame frame = reader.next(type -> true); frame != null; frame = reader.next(type -> true)) {
                    frame.verifyChecksums();
                    sink.accept(frame);
                    count(frame);
                }
            } catch (DamageException e) {
                LOG.debug("{}: recovery ends at damage: {}", queue, e.getMessage());
                intact = false;
            }
        }
        return intact;
    }

    long bytes() {
        return bytes;
    }

    List<QueuePart> parts() {
        return List.copyOf(parts);
    }

    void append(Frame frame) throws IOException {
        // Giving up pages is how a ring gets out of a full disk.
        long headroom = frame.header.type() == FrameType.RETAIN ? Disk.LAST_HEADROOM_BYTES : Disk.HEADROOM_BYTES;
        QueueWriter current = writer;
        if (current == null || current.size() >= MAX_QUEUE_BYTES) {
            closeWriter();
            Path queue = directory.resolve(Disk.numbered(nextPart++));
            current = new QueueWriter(queue, headroom);
            writer = current;
            addPart(queue);
        }
        current.reserve(frame.length(), headroom);
        try {
            current.append(frame);
        } catch (IOException e) {
            closeWriter();
            throw e;
        }
        count(frame);
    }

    /** Passes on the PAGES and RETAIN frames. */
    void forEachPageChange(FrameSink sink) throws IOException {
        if (keptPageChanges != null) {
            for (Frame frame : keptPageChanges) {
                sink.accept(frame);
            }
            return;
        }
        for (QueuePart part : parts) {
            part.forEach(Segment::isPageChange, sink);
        }
    }

    private static boolean isPageChange(FrameType type) {
        return type == FrameType.PAGES || type == FrameType.RETAIN;
    }

    private void keep(Frame pageChange) {
        pageChangeBytes += pageChange.length();
        if (keptPageChanges != null && pageChangeBytes <= MOST_KEPT_BYTES) {
            keptPageChanges.add(new Frame(pageChange.header, Arrays.copyOf(pageChange.bytes, pageChange.length())));
        } else {
            keptPageChanges = null;
        }
    }

    /** For a segment that is not among the newest, so that a long window takes no more memory than a short one. */
    void rest() {
        closeWriter();
        keptPageChanges = null;
    }

    /** Releases descriptors and mappings. A later append starts another queue. */
    void closeWriter() {
        QueueWriter current = writer;
        writer = null;
        if (current != null) {
            current.close();
        }
    }

    void delete() throws IOException {
        closeWriter();
        Disk.deleteTree(directory);
    }

    private void addPart(Path queue) {
        parts.add(new QueuePart(queue, 0, 0));
        bytes += QUEUE_OVERHEAD_BYTES;
    }

    private void count(Frame frame) {
        int last = parts.size() - 1;
        parts.set(last, parts.get(last).plus(frame.header.type()));
        bytes += frame.length() + FRAME_OVERHEAD_BYTES;
        if (isPageChange(frame.header.type())) {
            keep(frame);
        }
    }
}
