package dev.forensics.report.inference;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.List;
import java.util.Optional;

/** A few bytes of a checkpoint, straight from the incident. To stand at one would load all of its memory. */
record StoredMemory(IncidentFile file, ChunkRef chunk, Checkpoint checkpoint, ProcessImage image) {

    static Optional<StoredMemory> at(IncidentStreams recording, Manifest.CheckpointInfo info, long serial) {
        for (ChunkRef chunk : recording.streams().getOrDefault(info.stream(), List.of())) {
            Checkpoint checkpoint = chunk.kind() == ChunkKind.CHECKPOINT ? recording.checkpoint(chunk) : null;
            if (checkpoint != null && checkpoint.id() == info.id()) {
                return checkpoint.processes().stream()
                        .filter(image -> image.serial() == serial)
                        .findFirst()
                        .map(image -> new StoredMemory(recording.file(), chunk, checkpoint, image));
            }
        }
        return Optional.empty();
    }

    /** Empty where nothing was mapped. */
    Optional<Long> valueAt(ValueLocation.InMemory place) {
        long value = 0;
        for (int index = 0; index < Math.min(place.size(), Long.BYTES); index++) {
            long address = place.address() + index;
            Optional<Mapping> mapping = image.mappings().stream()
                    .filter(each -> each.contains(address))
                    .findFirst();
            if (mapping.isEmpty()) {
                return Optional.empty();
            }
            byte[] page = page(mapping.get(), address & -Kernel.PAGE_BYTES);
            value |= Byte.toUnsignedLong(page[(int) (address & (Kernel.PAGE_BYTES - 1))]) << (Byte.SIZE * index);
        }
        return Optional.of(value);
    }

    private byte[] page(Mapping mapping, long address) {
        byte[] page = new byte[Kernel.PAGE_BYTES];
        long position = mapping.offset() + address - mapping.start();
        if (mapping.kind() == Mapping.Kind.SHARED) {
            checkpoint.sharedObjects().stream()
                    .filter(object -> object.id() == mapping.backing())
                    .forEach(object -> read(object.id(), object.storedPages(), position, page));
        } else if (!read(image.space(), image.storedPages(), address, page) && mapping.kind() == Mapping.Kind.FILE) {
            file.file(mapping.backing()).read(position, page, 0, page.length);
        }
        return page;
    }

    private boolean read(long space, RangeSet stored, long address, byte[] page) {
        return stored.contains(address) && file.pages(space, chunk.index()).read(address, page, 0);
    }
}
