package dev.forensics.trace.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.UUID;

/** A file of mode 0600 that gets its name only once it is complete and synced. */
public final class AtomicFile implements Closeable {
    private final Path target;
    private final Path directory;
    private final Path hidden;
    private final NativeFile descriptor;
    private final DataFile data;
    private boolean named;

    public AtomicFile(Path file) throws IOException {
        target = file.toAbsolutePath();
        if (Files.exists(target) && !Files.isRegularFile(target)) {
            throw new IOException("it exists and is not a regular file");
        }
        directory = Objects.requireNonNull(target.getParent());
        hidden = directory.resolve(".forensics-" + UUID.randomUUID() + ".partial");
        NativeFile opened;
        try {
            opened = NativeFile.unnamedIn(directory);
        } catch (IOException e) {
            // Some file systems lack O_TMPFILE. Any other cause fails here again.
            opened = NativeFile.openOrCreate(hidden);
            named = true;
        }
        descriptor = opened;
        try {
            data = DataFile.forWriting(named ? hidden : descriptor.path());
        } catch (IOException e) {
            descriptor.close();
            Files.deleteIfExists(hidden);
            throw e;
        }
    }

    public DataFile data() {
        return data;
    }

    public void commit() throws IOException {
        data.sync();
        if (!named) {
            // A link cannot replace a file, but a rename can.
            named = Files.exists(target, LinkOption.NOFOLLOW_LINKS);
            descriptor.link(named ? hidden : target);
        }
        if (named) {
            Files.move(hidden, target, StandardCopyOption.ATOMIC_MOVE);
        }
        if (Files.isReadable(directory)) {
            try (FileChannel entries = FileChannel.open(directory)) {
                entries.force(true);
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (descriptor;
                data) {
            Files.deleteIfExists(hidden);
        }
    }
}
