package dev.forensics.record.code;

import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.x86.code.InstructionScanner;
import dev.forensics.x86.code.Patch;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A mapped ELF file's code, and the instructions in it that read the outside world. */
public record CodeFile(ElfImage elf, List<Patch> traps) {
    private static final int CACHED_FILES = 512;
    /** Shared by all services: most of them map the same libraries. */
    private static final Map<FileStatus, CodeFile> CACHE =
            Collections.synchronizedMap(new LinkedHashMap<>(16, 0.75f, true) {
                @Override
                protected boolean removeEldestEntry(Map.Entry<FileStatus, CodeFile> eldest) {
                    return size() > CACHED_FILES;
                }
            });

    /** Empty if the file is not x86-64 ELF. */
    public static Optional<CodeFile> of(Descriptor file, FileStatus status) {
        CodeFile cached = CACHE.get(status);
        if (cached != null || status.size() > Integer.MAX_VALUE) {
            return Optional.ofNullable(cached);
        }
        try (FileChannel channel = FileChannel.open(file.path())) {
            Optional<CodeFile> code = ElfImage.parse(channel.map(FileChannel.MapMode.READ_ONLY, 0, status.size()))
                    .map(elf -> new CodeFile(elf, InstructionScanner.scan(elf)));
            code.ifPresent(scanned -> CACHE.put(status, scanned));
            return code;
        } catch (IOException | InternalError truncatedMeanwhile) {
            return Optional.empty();
        }
    }
}
