package dev.forensics.trace.incident;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameType;
import dev.forensics.trace.page.PageImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;

/** Copies an incident through an editor. */
final class IncidentRewriter {
    private final FrameSource source;
    private final IncidentIndex catalog;
    private final IncidentFile.Editor editor;

    IncidentRewriter(FrameSource source, IncidentIndex catalog, IncidentFile.Editor editor) {
        this.source = source;
        this.catalog = catalog;
        this.editor = editor;
    }

    void writeTo(Path target) {
        try (FrameEncoder encoder = new FrameEncoder();
                IncidentWriter out = new IncidentWriter(target)) {
            for (FrameLocation location : catalog.frames) {
                FrameType type = location.header().type();
                if (type == FrameType.MANIFEST) {
                    out.accept(encoder.encode(type, 0, 0, editor.manifest(source.payload(location))));
                } else if (type == FrameType.FILE_TABLE || type == FrameType.FILE_BLOCK) {
                    out.accept(location.read(source.file));
                }
            }
            for (ChunkRef chunk : catalog.chunks) {
                out.accept(edit(chunk, catalog.chunk(chunk.index()).read(source.file), encoder));
            }
            out.commit(encoder);
        } catch (DamageException e) {
            throw source.failure(e);
        } catch (IOException e) {
            throw new ForensicsException("cannot write " + target + ": " + Disk.reason(e), e);
        }
    }

    private Frame edit(ChunkRef chunk, Frame frame, FrameEncoder encoder) throws DamageException {
        return switch (chunk.kind()) {
            case RETAIN -> frame;
            case PAGES -> editPages(chunk, frame, encoder);
            case EVENTS, CHECKPOINT, NOTE, OBSERVED ->
                encoder.encode(
                        frame.header.type(), chunk.segment(), chunk.stream(), editor.chunk(chunk, frame.payload()));
        };
    }

    private Frame editPages(ChunkRef chunk, Frame frame, FrameEncoder encoder) throws DamageException {
        long[] addresses = frame.addresses();
        byte[] pages = frame.payload();
        for (int i = 0; i < addresses.length; i++) {
            int offset = i * PageImage.PAGE_SIZE;
            byte[] page = Arrays.copyOfRange(pages, offset, offset + PageImage.PAGE_SIZE);
            editor.page(chunk.stream(), addresses[i], page);
            System.arraycopy(page, 0, pages, offset, page.length);
        }
        return encoder.encodePages(chunk.segment(), chunk.stream(), addresses, pages);
    }
}
