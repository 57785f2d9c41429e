package dev.forensics.trace.incident;

import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.frame.FileEntry;
import dev.forensics.trace.frame.FormatLimits;
import dev.forensics.trace.frame.FrameHeader;
import dev.forensics.trace.frame.FrameType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What an incident holds and where. It is built frame by frame, which checks their order, and then only read. */
final class IncidentIndex {
    final List<FrameLocation> frames = new ArrayList<>();
    final List<ChunkRef> chunks = new ArrayList<>();
    final Map<Long, FileEntry> files = new TreeMap<>();
    final List<String> damage = new ArrayList<>();
    final int version;

    private final DataFile file;
    private final Map<Long, NavigableMap<Integer, FrameLocation>> blocksByContent = new HashMap<>();
    private int firstChunkFrame;
    private int segment = ChunkRef.BASE_SEGMENT;
    private long end = IncidentLayout.MARK_BYTES;
    private boolean complete;

    IncidentIndex(DataFile file, int version) {
        this.version = version;
        this.file = file;
    }

    /** The position after the last frame. */
    long end() {
        return end;
    }

    boolean isComplete() {
        return complete;
    }

    FrameLocation chunk(int index) {
        return frames.get(firstChunkFrame + index);
    }

    NavigableMap<Integer, FrameLocation> blocks(FileEntry entry) {
        return blocksByContent.getOrDefault(entry.content(), Collections.emptyNavigableMap());
    }

    List<FileEntry> incompleteFiles() {
        return files.values().stream()
                .filter(entry -> blocks(entry).size() != entry.blockCount())
                .toList();
    }

    void add(FrameHeader header) throws IOException {
        if (frames.size() == FormatLimits.MAX_FRAMES) {
            throw new DamageException("it has more than " + FormatLimits.MAX_FRAMES + " frames");
        }
        if (!mayComeNext(header)) {
            throw new DamageException("a frame of type " + header.type() + " is out of order");
        }
        FrameLocation location = new FrameLocation(end, header);
        ChunkKind kind = header.type().kind;
        if (kind != null) {
            firstChunkFrame = frames.size() - chunks.size();
            segment = header.sequence();
            chunks.add(new ChunkRef(
                    chunks.size(), segment, kind, header.owner(), header.rawLength(), header.frameLength()));
        } else if (header.type() == FrameType.FILE_TABLE) {
            addFiles(FileEntry.decode(location.read(file)));
        } else if (header.type() == FrameType.FILE_BLOCK) {
            addBlock(location);
        }
        complete = header.type() == FrameType.END;
        frames.add(location);
        end += header.frameLength();
    }

    private boolean mayComeNext(FrameHeader header) {
        if (frames.size() < 2) {
            return header.type() == (frames.isEmpty() ? FrameType.MANIFEST : FrameType.FILE_TABLE);
        }
        return !complete
                && switch (header.type()) {
                    case MANIFEST, FILE_TABLE, FILE_USE -> false;
                    case FILE_BLOCK -> chunks.isEmpty();
                    case PAGES -> header.sequence() >= segment;
                    case EVENTS, CHECKPOINT, RETAIN, NOTE, OBSERVED -> header.sequence() >= Math.max(segment, 0);
                    case END -> true;
                };
    }

    private void addFiles(List<FileEntry> entries) throws DamageException {
        for (FileEntry entry : entries) {
            if (files.put(entry.fileId(), entry) != null) {
                throw new DamageException("its file table names a file twice");
            }
            blocksByContent.putIfAbsent(entry.content(), new TreeMap<>());
        }
    }

    private void addBlock(FrameLocation block) throws DamageException {
        NavigableMap<Integer, FrameLocation> blocks =
                blocksByContent.get(block.header().owner());
        int number = block.header().sequence();
        if (blocks == null || number < 0 || blocks.putIfAbsent(number, block) != null) {
            throw new DamageException("a file block belongs to no file");
        }
    }
}
