package dev.forensics.trace.incident;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.frame.FileEntry;
import dev.forensics.trace.page.PageImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** An open incident. Thread-safe. The file is untrusted: whatever is read from it is checked first. */
public final class IncidentFile implements AutoCloseable {
    private final FrameSource source;
    private final IncidentIndex catalog;
    private final PageHistory history;
    private final byte[] manifest;
    private final long size;

    /** The changes that {@link #rewrite} makes. By default there are none. */
    public interface Editor {
        default byte[] manifest(byte[] manifest) {
            return manifest;
        }

        /** Returns the new payload of a chunk other than PAGES and RETAIN. */
        default byte[] chunk(ChunkRef chunk, byte[] payload) {
            return payload;
        }

        /** May change the 4096 bytes in place. It is called for every stored version of a page. */
        default void page(long space, long address, byte[] bytes) {}
    }

    private IncidentFile(FrameSource source, IncidentIndex catalog) throws IOException {
        this.source = source;
        this.catalog = catalog;
        this.history = new PageHistory(source, catalog);
        this.manifest = catalog.frames.get(0).read(source.file).payload();
        this.size = source.file.size();
    }

    /** Reads only the header, the index, the manifest and the file table. */
    public static IncidentFile open(Path path) {
        return open(path, path.toString());
    }

    /** For a copy: messages name the original. */
    public static IncidentFile open(Path path, String name) {
        return load(path, name, false);
    }

    /** Reads the whole file, and keeps what comes before the first damaged frame. See {@link #damage()}. */
    public static IncidentFile salvage(Path path) {
        return salvage(path, path.toString());
    }

    public static IncidentFile salvage(Path path, String name) {
        return load(path, name, true);
    }

    /** Copies an incident with changes and valid checksums. */
    public static void rewrite(Path from, Path to, Editor editor) {
        try (IncidentFile incident = open(from)) {
            new IncidentRewriter(incident.source, incident.catalog, editor).writeTo(to);
        }
    }

    private static IncidentFile load(Path path, String name, boolean scan) {
        // Opening a FIFO would hang.
        if (!Files.isRegularFile(path)) {
            throw new ForensicsException(
                    Files.exists(path)
                            ? path + " is not a regular file; name an incident file"
                            : "cannot read " + path + ": no such file; check the path and its permissions");
        }
        if (!Files.isReadable(path)) {
            throw new ForensicsException("cannot read " + path + ": permission denied; run as its owner");
        }
        try {
            DataFile file = DataFile.forReading(path);
            try {
                IncidentIndexReader reader = new IncidentIndexReader(name, file);
                return new IncidentFile(new FrameSource(name, file), scan ? reader.byScanning() : reader.fromIndex());
            } catch (IOException | RuntimeException e) {
                file.close();
                throw e;
            }
        } catch (IOException e) {
            throw FrameSource.failure(name, e);
        }
    }

    public int formatVersion() {
        return catalog.version;
    }

    public long size() {
        return size;
    }

    /** What {@link #salvage} found to be lost, one line each. Empty if the file is whole or was simply opened. */
    public List<String> damage() {
        return Collections.unmodifiableList(catalog.damage);
    }

    public byte[] manifest() {
        return manifest.clone();
    }

    /** The base image, then the segments in ascending order, each in the order of appending. */
    public List<ChunkRef> chunks() {
        return Collections.unmodifiableList(catalog.chunks);
    }

    /** The payload: for PAGES the pages, and for RETAIN the ranges as little-endian longs. */
    public byte[] read(ChunkRef chunk) {
        return source.payload(catalog.chunk(chunk.index()));
    }

    /** The addresses of a PAGES chunk's pages. Other chunks have none. */
    public long[] addresses(ChunkRef chunk) {
        try {
            return catalog.chunk(chunk.index()).readAddresses(source.file);
        } catch (IOException e) {
            throw source.failure(e);
        }
    }

    /** The space's pages after all chunks whose index is below {@code beforeChunkIndex}. */
    public PageImage pages(long space, int beforeChunkIndex) {
        try {
            return history.image(space, beforeChunkIndex);
        } catch (IOException e) {
            throw source.failure(e);
        }
    }

    /** An empty one, which is of use while this file is open. */
    public IncidentExcerpt excerpt() {
        return new IncidentExcerpt(source, catalog, history);
    }

    public Set<Long> fileIds() {
        return Collections.unmodifiableSet(catalog.files.keySet());
    }

    public StoredFile file(long fileId) {
        FileEntry entry = catalog.files.get(fileId);
        if (entry == null) {
            throw new ForensicsException(source.name + " lacks mapped file " + fileId + ", which its recording needs");
        }
        return new BlockFile(source, catalog.blocks(entry), entry.size());
    }

    /** Checks every frame. Opening has checked all other bytes. */
    public void verify() {
        if (!catalog.damage.isEmpty()) {
            throw new ForensicsException(source.name + " is damaged: " + catalog.damage.get(0));
        }
        try {
            for (FrameLocation frame : catalog.frames) {
                frame.read(source.file).verify();
            }
        } catch (IOException e) {
            throw source.failure(e);
        }
    }

    @Override
    public void close() {
        try {
            source.close();
        } catch (IOException e) {
            throw source.failure(e);
        }
    }
}
