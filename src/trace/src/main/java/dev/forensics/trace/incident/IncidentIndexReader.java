package dev.forensics.trace.incident;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.frame.FileEntry;
import dev.forensics.trace.frame.FormatLimits;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameHeader;
import java.io.IOException;
import java.util.List;
import java.util.OptionalInt;

/** Builds a catalog: quickly from the index of a whole incident, or by scanning a damaged one. */
final class IncidentIndexReader {
    private static final int INDEX_ROWS_PER_READ = 4096;

    private final String name;
    private final DataFile file;
    private final long size;

    IncidentIndexReader(String name, DataFile file) throws IOException {
        this.name = name;
        this.file = file;
        this.size = file.size();
    }

    IncidentIndex fromIndex() throws IOException {
        OptionalInt version = versionInHeader();
        if (version.isEmpty()) {
            throw new DamageException(
                    size < IncidentLayout.MARK_BYTES ? "it is truncated" : "its header has a wrong checksum");
        }
        int count = frameCount();
        long indexStart = size - IncidentLayout.MARK_BYTES - (long) count * FrameHeader.BYTES;
        IncidentIndex catalog = new IncidentIndex(file, version.getAsInt());
        for (int first = 0; first < count; first += INDEX_ROWS_PER_READ) {
            int length = Math.min(INDEX_ROWS_PER_READ, count - first) * FrameHeader.BYTES;
            byte[] rows = file.read(indexStart + (long) first * FrameHeader.BYTES, length);
            for (int offset = 0; offset < length; offset += FrameHeader.BYTES) {
                FrameHeader header = FrameHeader.parse(rows, offset);
                if (header.frameLength() > indexStart - catalog.end()) {
                    throw new DamageException("its index lists more than the file holds");
                }
                catalog.add(header);
            }
        }
        if (!catalog.isComplete() || catalog.end() != indexStart) {
            throw new DamageException("its index does not cover the file");
        }
        if (!catalog.incompleteFiles().isEmpty()) {
            throw new DamageException("a stored file lacks some of its blocks");
        }
        return catalog;
    }

    IncidentIndex byScanning() throws IOException {
        OptionalInt version = versionInHeader();
        IncidentIndex catalog = new IncidentIndex(file, version.orElse(IncidentLayout.VERSION));
        boolean headerIntact = version.isPresent();
        if (!headerIntact) {
            catalog.damage.add("the header is damaged; format version " + IncidentLayout.VERSION + " is assumed");
        }
        try {
            while (!catalog.isComplete()) {
                Frame frame = Frame.read(file, catalog.end());
                frame.verify();
                catalog.add(frame.header);
            }
        } catch (DamageException e) {
            if (catalog.frames.isEmpty()) {
                throw new ForensicsException(
                        "nothing can be salvaged from " + name + ": its manifest is lost; fetch the file again", e);
            }
            catalog.damage.add("everything from byte " + catalog.end() + " on is lost (" + e.getMessage() + "); "
                    + catalog.chunks.size() + " chunks before it are intact");
        }
        List<FileEntry> lost = catalog.incompleteFiles();
        if (!lost.isEmpty()) {
            catalog.damage.add(lost.size() + " of " + catalog.files.size() + " mapped files are lost");
            lost.forEach(entry -> catalog.files.remove(entry.fileId()));
        }
        if (catalog.isComplete() && headerIntact && !indexMatches(catalog)) {
            catalog.damage.add("the index is damaged or cut off; no chunk is lost");
        }
        return catalog;
    }

    private boolean indexMatches(IncidentIndex scanned) throws IOException {
        try {
            return fromIndex().frames.equals(scanned.frames);
        } catch (DamageException e) {
            return false;
        }
    }

    /** Empty if the header is damaged. Refuses a file that is no incident of a known version. */
    private OptionalInt versionInHeader() throws IOException {
        if (size == 0) {
            throw new ForensicsException(name + " is empty, not an incident; fetch or record it again");
        }
        byte[] header = file.read(0, (int) Math.min(size, IncidentLayout.MARK_BYTES));
        if (!IncidentLayout.startsLike(header, IncidentLayout.HEADER_MAGIC) && !hasFirstFrame()) {
            throw new ForensicsException(name + " is not a Forensics incident; name a file that Forensics recorded");
        }
        if (!IncidentLayout.isIntact(header, IncidentLayout.HEADER_MAGIC)) {
            return OptionalInt.empty();
        }
        long version = IncidentLayout.value(header);
        if (version < IncidentLayout.OLDEST_VERSION || version > IncidentLayout.VERSION) {
            throw new ForensicsException(name + " has incident format version " + Long.toUnsignedString(version)
                    + ", but this Forensics reads up to version " + IncidentLayout.VERSION + "; use a newer Forensics");
        }
        return OptionalInt.of((int) version);
    }

    private boolean hasFirstFrame() throws IOException {
        return size >= IncidentLayout.MARK_BYTES + FrameHeader.BYTES
                && Binary.isSigned(file.read(IncidentLayout.MARK_BYTES, FrameHeader.BYTES), 0, FrameHeader.BYTES);
    }

    private int frameCount() throws IOException {
        byte[] trailer = file.read(size - IncidentLayout.MARK_BYTES, IncidentLayout.MARK_BYTES);
        if (!IncidentLayout.isIntact(trailer, IncidentLayout.TRAILER_MAGIC)) {
            throw new DamageException("it is truncated, or its end was overwritten");
        }
        long count = IncidentLayout.value(trailer);
        long room = (size - 2L * IncidentLayout.MARK_BYTES) / (2 * FrameHeader.BYTES);
        if (count < 0 || count > Math.min(room, FormatLimits.MAX_FRAMES)) {
            throw new DamageException("its index has an impossible length");
        }
        return (int) count;
    }
}
