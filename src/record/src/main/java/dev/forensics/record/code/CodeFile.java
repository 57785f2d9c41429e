package dev.forensics.record.code;

import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.x86.code.InstructionScanner;
import dev.forensics.x86.code.InstructionScanner.Findings;
import dev.forensics.x86.code.Patch;
import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A mapped ELF file's code, and the instructions in it that read the outside world. */
public final class CodeFile {
    private static final int CACHED_FILES = 512;
    /** Shared by all services: most of them map the same libraries. */
    private static final Map<FileStatus, CodeFile> CACHE =
            Collections.synchronizedMap(new LinkedHashMap<>(16, 0.75f, true) {
                @Override
                protected boolean removeEldestEntry(Map.Entry<FileStatus, CodeFile> eldest) {
                    return size() > CACHED_FILES;
                }
            });

    /** A large file takes a second, in which a service's own thread could answer no agent. */
    private static final Executor SCANNER =
            new ThreadPoolExecutor(0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
                Thread thread = new Thread(task, "scan code");
                thread.setDaemon(true);
                return thread;
            });

    private final MappedByteBuffer mapping;
    private final ElfImage elf;
    private final FileStatus status;
    private final AtomicBoolean isQueued = new AtomicBoolean();
    private volatile @Nullable Findings findings;

    private CodeFile(MappedByteBuffer mapping, ElfImage elf, FileStatus status) {
        this.mapping = mapping;
        this.elf = elf;
        this.status = status;
    }

    /** Tells it from other files, and from its own earlier content. */
    public FileStatus status() {
        return status;
    }

    public ElfImage elf() {
        return elf;
    }

    public List<Patch> traps() {
        return findings().patches();
    }

    /** Only exactness needs them, so the file is not scanned before. */
    synchronized Findings findings() {
        Findings found = findings;
        if (found == null) {
            try {
                found = InstructionScanner.examine(elf);
            } catch (InternalError truncatedMeanwhile) {
                found = Findings.NONE;
            }
            findings = found;
            NativeBuffer.dropPagesOf(mapping);
        }
        return found;
    }

    /** False while {@link #scanInBackground} is at work. */
    public boolean isScanned() {
        return findings != null || !isQueued.get();
    }

    public void scanInBackground() {
        if (findings == null && isQueued.compareAndSet(false, true)) {
            SCANNER.execute(() -> {
                try {
                    traps();
                } finally {
                    isQueued.set(false);
                }
            });
        }
    }

    /** Empty if the file is not x86-64 ELF. */
    public static Optional<CodeFile> of(Descriptor file, FileStatus status) {
        CodeFile cached = CACHE.get(status);
        if (cached != null || status.size() > Integer.MAX_VALUE) {
            return Optional.ofNullable(cached);
        }
        try (FileChannel channel = FileChannel.open(file.path())) {
            MappedByteBuffer mapping = channel.map(FileChannel.MapMode.READ_ONLY, 0, status.size());
            Optional<CodeFile> code = ElfImage.parse(mapping).map(elf -> new CodeFile(mapping, elf, status));
            code.ifPresent(parsed -> CACHE.put(status, parsed));
            return code;
        } catch (IOException | InternalError truncatedMeanwhile) {
            return Optional.empty();
        }
    }
}
