package dev.forensics.trace.ring;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameType;
import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.incident.IncidentWriter;
import dev.forensics.trace.ring.queue.QueuePart;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** What a ring held at one moment. Any thread may use it. The ring evicts nothing until it is closed. */
public final class RingSnapshot implements AutoCloseable {
    private final Path directory;
    private final FileSet files;
    private final BaseReader base;
    private final List<QueuePart> parts = new ArrayList<>();
    private final Runnable release;
    private final AtomicBoolean closed = new AtomicBoolean();

    RingSnapshot(Generation ring, Runnable release) {
        this.directory = ring.directory;
        this.files = ring.files.current();
        this.base = ring.base.reader();
        this.release = release;
        ring.segments.values().forEach(segment -> parts.addAll(segment.parts()));
    }

    /** The payloads of the NOTE chunks, in the order of the recording. */
    public List<byte[]> notes() {
        requireOpen();
        List<byte[]> notes = new ArrayList<>();
        try {
            for (QueuePart part : parts) {
                if (part.noteCount() > 0) {
                    part.forEach(type -> type == FrameType.NOTE, frame -> notes.add(frame.payload()));
                }
            }
        } catch (IOException e) {
            throw new ForensicsException("cannot read the ring in " + directory + ": " + Disk.reason(e), e);
        }
        return notes;
    }

    /** Creates or replaces {@code file} atomically, synced and with mode 0600. */
    public void writeIncident(Path file, byte[] manifest) {
        writeIncident(IncidentTarget.plain(file), manifest);
    }

    public void writeIncident(IncidentTarget target, byte[] manifest) {
        Path file = target.path();
        requireOpen();
        try (FrameEncoder encoder = new FrameEncoder();
                IncidentWriter out = new IncidentWriter(target)) {
            out.accept(encoder.encode(FrameType.MANIFEST, 0, 0, manifest));
            files.copyTo(out, encoder);
            base.copyTo(out, encoder);
            for (QueuePart part : parts) {
                part.forEach(type -> type.kind != null, out);
            }
            out.commit(encoder);
        } catch (DamageException e) {
            throw new ForensicsException(
                    "cannot write " + file + ": the ring in " + directory + " is damaged: " + e.getMessage(), e);
        } catch (IOException e) {
            throw new ForensicsException("cannot write " + file + ": " + Disk.reason(e), e);
        }
    }

    private void requireOpen() {
        if (closed.get()) {
            throw new ForensicsException("the snapshot of " + directory + " is closed");
        }
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            release.run();
        }
    }
}
