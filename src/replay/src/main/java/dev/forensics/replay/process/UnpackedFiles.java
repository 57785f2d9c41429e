package dev.forensics.replay.process;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.incident.StoredFile;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The incident's files, side by side in one memory file that a sandbox's processes map privately. So each part is
 * unpacked once, when it is first mapped, and takes memory once. Parts that nobody maps any more go when they have piled up.
 */
final class UnpackedFiles implements AutoCloseable {
    private static final int COPY_BYTES = 1 << 20;

    private static final long FEWEST_BYTES_TO_SWEEP = 256 << 20;

    /** Those of the processes that exist. */
    final Set<AddressSpace> users = new HashSet<>();

    private final IncidentFile incident;
    private final Descriptor store = Descriptor.memoryFile("forensics-files", 0);
    private final Map<Long, Long> starts = new HashMap<>();
    private RangeSet unpacked = RangeSet.EMPTY;
    private long size;
    private long bytesToSweep = FEWEST_BYTES_TO_SWEEP;

    /** A part of the store, in whole pages. */
    record Part(long offset, long length) {}

    UnpackedFiles(IncidentFile incident) {
        this.incident = incident;
    }

    Descriptor openForReading() {
        return Descriptor.require(
                Descriptor.openRaw(store.path().toString(), Descriptor.READ_ONLY), "open the mapped files");
    }

    /** Shorter than asked, or empty, where the file ends. */
    Part unpack(long id, long offset, long length) {
        StoredFile file = incident.file(id);
        long fileStart = starts.computeIfAbsent(id, unused -> makeRoom(file));
        Part part = new Part(fileStart + offset, Math.max(0, Math.min(length, Kernel.pageEnd(file.size()) - offset)));
        RangeSet missing = file.data(offset, part.length).shifted(fileStart).minus(unpacked);
        for (int range = 0; range < missing.rangeCount(); range++) {
            copy(file, fileStart, missing.start(range), missing.end(range));
        }
        unpacked = unpacked.union(missing);
        if (!missing.isEmpty() && unpacked.byteCount() > bytesToSweep) {
            sweep();
        }
        return part;
    }

    RangeSet data(long id, long offset, long length) {
        return incident.file(id).data(offset, length);
    }

    private void sweep() {
        RangeSet.Builder used = new RangeSet.Builder();
        users.stream()
                .flatMap(space -> space.mappings().stream())
                .filter(mapping -> mapping.kind() == Mapping.Kind.FILE)
                .map(mapping ->
                        new Part(starts.getOrDefault(mapping.backing(), 0L) + mapping.offset(), mapping.length()))
                .sorted(Comparator.comparingLong(Part::offset))
                .forEach(part -> used.add(part.offset, part.offset + part.length));
        RangeSet unused = unpacked.minus(used.build());
        for (int range = 0; range < unused.rangeCount(); range++) {
            long start = unused.start(range);
            store.punchHole(start, unused.end(range) - start);
        }
        unpacked = unpacked.minus(unused);
        bytesToSweep = Math.max(FEWEST_BYTES_TO_SWEEP, 2 * unpacked.byteCount());
    }

    private long makeRoom(StoredFile file) {
        long start = size;
        size += Kernel.pageEnd(file.size());
        Kernel.require(Kernel.call(Call.FTRUNCATE, store.number(), size), "make room for a mapped file");
        return start;
    }

    private void copy(StoredFile file, long fileStart, long start, long end) {
        byte[] bytes = new byte[(int) Math.min(end - start, COPY_BYTES)];
        for (long at = start; at < end; at += bytes.length) {
            int count = (int) Math.min(bytes.length, end - at);
            file.read(at - fileStart, bytes, 0, count);
            if (!store.write(at, bytes, 0, count)) {
                throw new ForensicsException(
                        "there is not enough memory for the incident's mapped files. Try a machine with more memory.");
            }
        }
    }

    @Override
    public void close() {
        store.close();
    }
}
