package dev.forensics.report.probe;

import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;

/** Holds lines on disk until their stretch has been verified, and merges those of several groups by time. */
final class HitSpool implements AutoCloseable {
    private static final int BLOCK_BYTES = 64 * 1024;

    private record Block(long position, int length, long firstNs) {}

    private static final class Group {
        final Deque<Block> confirmed = new ArrayDeque<>();
        final List<Block> tentative = new ArrayList<>();
        ByteBuffer reading = ByteBuffer.allocate(0);

        long nextNs() {
            return reading.hasRemaining() ? reading.getLong(reading.position()) : confirmed.element().firstNs;
        }

        boolean hasMore() {
            return reading.hasRemaining() || !confirmed.isEmpty();
        }
    }

    private final Path path;
    private final FileChannel file;
    private final Map<Long, Group> groups = new LinkedHashMap<>();
    private ByteBuffer writing = ByteBuffer.allocate(BLOCK_BYTES);
    private long writer;

    HitSpool(Path path) {
        this.path = path;
        try {
            file = FileChannel.open(
                    path, StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private ForensicsException failure(IOException cause) {
        return new ForensicsException(
                "cannot keep the hits in " + path + ": " + cause.getMessage() + "; set TMPDIR to another place", cause);
    }

    void add(long stream, long timeNs, String line) {
        byte[] bytes = line.getBytes(StandardCharsets.UTF_8);
        int needed = Long.BYTES + Integer.BYTES + bytes.length;
        if (stream != writer || writing.remaining() < needed) {
            endBlock();
            writer = stream;
            writing = writing.capacity() < needed ? ByteBuffer.allocate(needed) : writing;
        }
        writing.putLong(timeNs).putInt(bytes.length).put(bytes);
    }

    private void endBlock() {
        try {
            if (writing.flip().hasRemaining()) {
                groupOf(writer).tentative.add(new Block(file.position(), writing.limit(), writing.getLong(0)));
            }
            while (writing.hasRemaining()) {
                file.write(writing);
            }
            writing.clear();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private Group groupOf(long stream) {
        return groups.computeIfAbsent(stream, unused -> new Group());
    }

    /** Confirms or drops what a group has added since the last time. */
    void settle(long stream, boolean stands) {
        endBlock();
        Group group = groupOf(stream);
        if (stands) {
            group.confirmed.addAll(group.tentative);
        }
        group.tentative.clear();
    }

    /** Gives all confirmed lines. Nothing may be tentative. */
    void drain(Consumer<String> out) {
        Queue<Group> due = new PriorityQueue<>(Comparator.comparingLong(Group::nextNs));
        groups.values().stream().filter(Group::hasMore).forEach(due::add);
        try {
            for (Group group; (group = due.poll()) != null; ) {
                long untilNs = due.isEmpty() ? Long.MAX_VALUE : due.element().nextNs();
                while (group.hasMore() && group.nextNs() <= untilNs) {
                    out.accept(nextLine(group));
                }
                if (group.hasMore()) {
                    due.add(group);
                }
            }
            groups.clear();
            file.truncate(0);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private String nextLine(Group group) throws IOException {
        if (!group.reading.hasRemaining()) {
            Block block = group.confirmed.remove();
            group.reading = ByteBuffer.allocate(block.length);
            while (group.reading.hasRemaining()) {
                if (file.read(group.reading, block.position + group.reading.position()) < 0) {
                    throw new IOException("the file has shrunk");
                }
            }
            group.reading.flip();
        }
        byte[] line = new byte
                [group.reading.position(group.reading.position() + Long.BYTES).getInt()];
        group.reading.get(line);
        return new String(line, StandardCharsets.UTF_8);
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
