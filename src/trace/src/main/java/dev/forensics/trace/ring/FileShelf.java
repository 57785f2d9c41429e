package dev.forensics.trace.ring;

import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.FileContent;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameType;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The contents of mapped files, each kept once: a file of FILE_BLOCK frames that is named after the hash. */
final class FileShelf {
    private final Path directory;
    private final Map<Long, FileContent> contentById = new HashMap<>();
    private final Map<FileContent, Long> storedBytes = new HashMap<>();
    private long bytes;

    FileShelf(Path directory) throws IOException {
        this.directory = Files.createDirectories(directory);
    }

    long bytes() {
        return bytes;
    }

    /** The disk that these files alone would take. */
    long bytesOf(Set<Long> fileIds) {
        return fileIds.stream()
                .map(contentById::get)
                .distinct()
                .mapToLong(content -> storedBytes.getOrDefault(content, 0L))
                .sum();
    }

    @Nullable
    FileContent content(long fileId) {
        return contentById.get(fileId);
    }

    FileSet current() {
        return new FileSet(directory, new TreeMap<>(contentById));
    }

    void bind(long fileId, FileContent content) {
        contentById.put(fileId, content);
    }

    void recover(long fileId, FileContent content) throws IOException {
        Path file = directory.resolve(content.name());
        if (!Files.exists(file)) {
            throw new DamageException("a mapped file's content is missing");
        }
        count(content, Files.size(file));
        bind(fileId, content);
    }

    /** Stores content unless it is there already, in at most {@code roomBytes}. */
    FileContent store(FileChannel source, long offset, long length, RangeSet data, FrameEncoder encoder, long roomBytes)
            throws IOException {
        // Hashing is much cheaper than compressing, and the same libraries come again and again.
        FileContent seen = FileContent.scan(source, offset, length, data, (number, block) -> {});
        if (storedBytes.containsKey(seen)) {
            return seen;
        }
        Path partial = directory.resolve("partial");
        try (DataFile out = DataFile.forWriting(partial)) {
            out.resize(0);
            // The file may have changed since, so its name comes from the bytes that are stored.
            FileContent content = FileContent.scan(source, offset, length, data, (number, block) -> {
                Frame frame = encoder.encode(FrameType.FILE_BLOCK, number, 0, block);
                long end = out.size();
                if (end + frame.length() > roomBytes) {
                    throw new RingFullException("the service's memory and mapped files exceed max-base-size; raise it");
                }
                Disk.requireFree(directory, frame.length() + Disk.HEADROOM_BYTES);
                out.write(end, frame.bytes, 0, frame.length());
            });
            Files.move(partial, directory.resolve(content.name()), StandardCopyOption.ATOMIC_MOVE);
            count(content, out.size());
            return content;
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    /** Forgets all other ids, and deletes the contents that then have none. */
    void retain(Set<Long> fileIds) throws IOException {
        contentById.keySet().retainAll(fileIds);
        storedBytes.keySet().retainAll(new HashSet<>(contentById.values()));
        bytes = storedBytes.values().stream().mapToLong(Long::longValue).sum();
        Set<String> names = new HashSet<>();
        storedBytes.keySet().forEach(content -> names.add(content.name()));
        for (Path file : Disk.list(directory)) {
            if (!names.contains(Disk.name(file))) {
                Disk.deleteTree(file);
            }
        }
    }

    private void count(FileContent content, long size) {
        if (storedBytes.putIfAbsent(content, size) == null) {
            bytes += size;
        }
    }
}
