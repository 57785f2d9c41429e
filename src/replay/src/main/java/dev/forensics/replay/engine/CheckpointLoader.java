package dev.forensics.replay.engine;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.SharedObjects;
import dev.forensics.trace.checkpoint.Checkpoint.SharedImage;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;

/** Gives an empty process, or an empty shared object, the state that a checkpoint holds. */
record CheckpointLoader(IncidentFile file, ChunkRef checkpoint) {
    void load(ProcessImage image, ReplayProcess process) {
        image.mappings().forEach(process.space()::map);
        file.pages(image.space(), checkpoint.index())
                .forEach(
                        image.storedPages().toArray(),
                        (address, data, offset, pages) ->
                                process.space().write(address, data, offset, pages * Kernel.PAGE_BYTES));
        image.threads().forEach(process::putThread);
        process.countEvents(image.events());
    }

    void load(SharedImage image, SharedObjects objects) {
        file.pages(image.id(), checkpoint.index())
                .forEach(
                        image.storedPages().toArray(),
                        (position, data, offset, pages) ->
                                objects.write(image.id(), position, data, offset, pages * Kernel.PAGE_BYTES));
    }
}
