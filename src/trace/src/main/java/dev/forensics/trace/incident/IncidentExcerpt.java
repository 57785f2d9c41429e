package dev.forensics.trace.incident;

import static dev.forensics.trace.page.PageImage.PAGE_SIZE;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.frame.FileEntry;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameSink;
import dev.forensics.trace.frame.FrameType;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Some of an incident's chunks, pages and files, to be written as another incident. They keep their order, so a
 * checkpoint finds the same pages as before. It holds a bit for each page, and one frame at a time.
 */
public final class IncidentExcerpt {
    private final FrameSource source;
    private final IncidentIndex catalog;
    private final PageHistory history;
    private final BitSet chunks = new BitSet();
    private final Map<Integer, BitSet> pagesByChunk = new HashMap<>();
    private final Set<Long> fileIds = new HashSet<>();

    IncidentExcerpt(FrameSource source, IncidentIndex catalog, PageHistory history) {
        this.source = source;
        this.catalog = catalog;
        this.history = history;
    }

    public void keep(ChunkRef chunk) {
        chunks.set(chunk.index());
    }

    /** The versions of these pages that a checkpoint sees. */
    public void keepPages(long space, ChunkRef checkpoint, RangeSet addresses) {
        try {
            history.image(space, checkpoint.index()).mark(addresses.toArray(), pagesByChunk);
        } catch (IOException e) {
            throw source.failure(e);
        }
    }

    /** An id that is no file's, as a shared object's, is passed over. */
    public void keepFile(long id) {
        fileIds.add(id);
    }

    /** Creates or replaces {@code target} atomically, synced and with mode 0600. */
    public void writeTo(IncidentTarget target, byte[] manifest) {
        try (FrameEncoder encoder = new FrameEncoder();
                IncidentWriter out = new IncidentWriter(target)) {
            out.accept(encoder.encode(FrameType.MANIFEST, 0, 0, manifest));
            copyFiles(out, encoder);
            copyChunks(out, encoder);
            out.commit(encoder);
        } catch (DamageException e) {
            throw source.failure(e);
        } catch (IOException e) {
            throw new ForensicsException("cannot write " + target.path() + ": " + Disk.reason(e), e);
        }
    }

    private void copyFiles(FrameSink out, FrameEncoder encoder) throws IOException {
        List<FileEntry> files = catalog.files.values().stream()
                .filter(file -> fileIds.contains(file.fileId()))
                .toList();
        out.accept(encoder.encode(FrameType.FILE_TABLE, 0, 0, FileEntry.encode(files)));
        Set<Long> contents = new HashSet<>();
        for (FileEntry file : files) {
            if (contents.add(file.content())) {
                for (FrameLocation block : catalog.blocks(file).values()) {
                    out.accept(block.read(source.file));
                }
            }
        }
    }

    private void copyChunks(FrameSink out, FrameEncoder encoder) throws IOException {
        Set<Long> spaces = new HashSet<>();
        for (ChunkRef chunk : catalog.chunks) {
            BitSet pages = pagesByChunk.get(chunk.index());
            if (pages != null) {
                spaces.add(chunk.stream());
                out.accept(withOnly(pages, catalog.chunk(chunk.index()).read(source.file), encoder));
            } else if (chunks.get(chunk.index())
                    || (chunk.kind() == ChunkKind.RETAIN && spaces.contains(chunk.stream()))) {
                out.accept(catalog.chunk(chunk.index()).read(source.file));
            }
        }
    }

    private static Frame withOnly(BitSet kept, Frame frame, FrameEncoder encoder) throws DamageException {
        if (kept.cardinality() == frame.header.pageCount()) {
            return frame;
        }
        long[] all = frame.addresses();
        byte[] pages = frame.payload();
        int[] places = kept.stream().toArray();
        long[] addresses = new long[places.length];
        for (int i = 0; i < places.length; i++) {
            addresses[i] = all[places[i]];
            System.arraycopy(pages, places[i] * PAGE_SIZE, pages, i * PAGE_SIZE, PAGE_SIZE);
        }
        return encoder.encodePages(frame.header.sequence(), frame.header.owner(), addresses, pages);
    }
}
