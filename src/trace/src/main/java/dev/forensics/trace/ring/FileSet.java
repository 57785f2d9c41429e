package dev.forensics.trace.ring;

import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.frame.FileContent;
import dev.forensics.trace.frame.FileEntry;
import dev.forensics.trace.frame.FormatLimits;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameHeader;
import dev.forensics.trace.frame.FrameSink;
import dev.forensics.trace.frame.FrameType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The files of a shelf at one moment. */
record FileSet(Path directory, Map<Long, FileContent> contentById) {
    /** Passes on the file table, and then the blocks of each distinct content. */
    void copyTo(FrameSink sink, FrameEncoder encoder) throws IOException {
        if (contentById.size() > FormatLimits.MAX_FILES) {
            throw new IOException("the recording has more than " + FormatLimits.MAX_FILES
                    + " mapped files and needs a shorter window");
        }
        Map<FileContent, Integer> numbers = new LinkedHashMap<>();
        List<FileEntry> table = new ArrayList<>();
        contentById.forEach((fileId, content) -> {
            int number = numbers.getOrDefault(content, numbers.size());
            numbers.put(content, number);
            table.add(new FileEntry(fileId, number, content.size(), content.blockCount()));
        });
        sink.accept(encoder.encode(FrameType.FILE_TABLE, 0, 0, FileEntry.encode(table)));
        for (Map.Entry<FileContent, Integer> entry : numbers.entrySet()) {
            copyBlocks(entry.getKey(), entry.getValue(), sink);
        }
    }

    private void copyBlocks(FileContent content, int number, FrameSink sink) throws IOException {
        try (DataFile file = DataFile.forReading(directory.resolve(content.name()))) {
            long position = 0;
            for (long i = 0; i < content.blockCount(); i++) {
                Frame block = Frame.read(file, position);
                FrameHeader header = block.header.withOwner(number);
                header.writeTo(block.bytes, 0);
                sink.accept(new Frame(header, block.bytes));
                position += block.length();
            }
        }
    }
}
