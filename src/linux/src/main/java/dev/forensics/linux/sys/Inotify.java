package dev.forensics.linux.sys;

import dev.forensics.linux.sys.Kernel.Call;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Changes to files. Java's own WatchService takes only directories, and does not tell when a file is opened. */
public final class Inotify implements AutoCloseable {
    public static final int MODIFIED = 0x2;
    /** Its attributes have changed. That is the only sign that a file which is in use has lost its name. */
    public static final int RELINKED = 0x4;

    public static final int CLOSED_BY_WRITER = 0x8;
    public static final int CLOSED_BY_READER = 0x10;
    public static final int OPENED = 0x20;
    public static final int WATCH_ENDED = 0x8000;
    /** An entry was made in the directory, or moved there. */
    public static final int GOT_ENTRY = 0x100 | 0x80;
    /** The watched file was deleted or moved, or its watch has ended. */
    public static final int GONE = 0x400 | 0x800 | WATCH_ENDED;

    public static final int OVERFLOWED = 0x4000;
    /** Keeps the events that the watch already has. */
    public static final int ADD_TO_MASK = 0x20000000;

    private static final int NO_BLOCKING = 0x800;
    private static final int HEADER_BYTES = 16;
    private static final int READ_BYTES = 16384;

    /** {@code name} is empty for an event of the watched file itself. */
    public record Change(int watch, int mask, String name) {}

    private final Descriptor descriptor;

    public Inotify() {
        this(Descriptor.require(open(), "watch files (check fs.inotify.max_user_instances)"));
    }

    private Inotify(Descriptor descriptor) {
        this.descriptor = descriptor;
    }

    static Optional<Inotify> tryOpen() {
        return Descriptor.of(open()).map(Inotify::new);
    }

    private static long open() {
        return Kernel.call(Call.INOTIFY_INIT1, NO_BLOCKING | Descriptor.CLOSE_ON_EXEC);
    }

    /** Returns the watch, or an error. All names of a file share one watch. */
    public int watch(Path path, int mask) {
        return (int)
                Kernel.call(Call.INOTIFY_ADD_WATCH, descriptor.number(), NativeBuffer.string(path.toString()), mask);
    }

    public void forget(int watch) {
        Kernel.call(Call.INOTIFY_RM_WATCH, descriptor.number(), watch);
    }

    /** Readable while there are changes. */
    public Descriptor descriptor() {
        return descriptor;
    }

    /** It does not wait. */
    public List<Change> read() {
        NativeBuffer buffer = NativeBuffer.arguments(0);
        ByteBuffer bytes = buffer.bytes();
        long length = Kernel.callToEnd(Call.READ, descriptor.number(), buffer.address(), READ_BYTES);
        List<Change> changes = new ArrayList<>();
        for (int at = 0; at < length; ) {
            int nameBytes = bytes.getInt(at + 3 * Integer.BYTES);
            String name = new String(buffer.copy(at + HEADER_BYTES, nameBytes), StandardCharsets.UTF_8);
            changes.add(new Change(bytes.getInt(at), bytes.getInt(at + Integer.BYTES), name.replace("\0", "")));
            at += HEADER_BYTES + nameBytes;
        }
        return changes;
    }

    @Override
    public void close() {
        descriptor.close();
    }
}
