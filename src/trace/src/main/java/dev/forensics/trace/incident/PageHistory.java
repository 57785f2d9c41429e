package dev.forensics.trace.incident;

import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.frame.FormatLimits;
import dev.forensics.trace.page.PageTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Works out a space's pages at any point of an incident, going on from the point that was last asked for. */
final class PageHistory {
    private final FrameSource source;
    private final IncidentIndex catalog;
    private final Map<Long, List<ChunkRef>> changesBySpace = new HashMap<>();
    private final Map<Long, Version> latest = new LinkedHashMap<>();
    private long rememberedBlocks;

    /** A space after the first {@code changeCount} of its chunks. */
    private record Version(int changeCount, PageTable table) {}

    PageHistory(FrameSource source, IncidentIndex catalog) {
        this.source = source;
        this.catalog = catalog;
        for (ChunkRef chunk : catalog.chunks) {
            if (chunk.kind() == ChunkKind.PAGES || chunk.kind() == ChunkKind.RETAIN) {
                changesBySpace
                        .computeIfAbsent(chunk.stream(), space -> new ArrayList<>())
                        .add(chunk);
            }
        }
    }

    synchronized ChunkImage image(long space, int beforeChunkIndex) throws IOException {
        List<ChunkRef> changes = changesBySpace.getOrDefault(space, List.of());
        Version version = latest.get(space);
        if (version == null
                || (version.changeCount > 0
                        && changes.get(version.changeCount - 1).index() >= beforeChunkIndex)) {
            version = new Version(0, new PageTable());
        }
        int count = version.changeCount;
        if (count < changes.size() && changes.get(count).index() < beforeChunkIndex) {
            PageTable table = new PageTable(version.table);
            while (count < changes.size() && changes.get(count).index() < beforeChunkIndex) {
                apply(changes.get(count++), table);
            }
            version = new Version(count, table);
            remember(space, version);
        }
        return new ChunkImage(source, catalog, version.table);
    }

    private void apply(ChunkRef chunk, PageTable table) throws IOException {
        FrameLocation location = catalog.chunk(chunk.index());
        if (chunk.kind() == ChunkKind.RETAIN) {
            table.retain(location.read(source.file).ranges());
            return;
        }
        long[] addresses = location.readAddresses(source.file);
        for (int i = 0; i < addresses.length; i++) {
            table.put(addresses[i], ChunkImage.tableValue(chunk.index(), i));
        }
        if (table.blockCount() > FormatLimits.MAX_PAGE_BLOCKS) {
            throw new DamageException("a process's pages are spread over more than 64 GiB, the limit of the format");
        }
    }

    private void remember(long space, Version version) {
        Version replaced = latest.remove(space);
        rememberedBlocks += version.table.blockCount() - (replaced == null ? 0 : replaced.table.blockCount());
        Iterator<Version> eldest = latest.values().iterator();
        while (rememberedBlocks > FormatLimits.MAX_PAGE_BLOCKS / 4 && eldest.hasNext()) {
            rememberedBlocks -= eldest.next().table.blockCount();
            eldest.remove();
        }
        latest.put(space, version);
    }
}
