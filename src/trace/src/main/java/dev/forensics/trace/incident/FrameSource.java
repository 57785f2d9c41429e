package dev.forensics.trace.incident;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.disk.Disk;
import java.io.IOException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads an incident's frames for all threads, caches payloads that are read piecemeal, and words the failures. */
final class FrameSource {
    private static final long CACHE_BYTES =
            Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 8);

    final String name;
    final DataFile file;

    private final Map<Long, byte[]> cache = new LinkedHashMap<>(16, 0.75f, true);
    private long cachedBytes;

    FrameSource(String name, DataFile file) {
        this.name = name;
        this.file = file;
    }

    static ForensicsException failure(String name, IOException cause) {
        return cause instanceof DamageException
                ? new ForensicsException(
                        name + " is damaged: " + cause.getMessage()
                                + "; fetch it again, or try `forensics replay --salvage`",
                        cause)
                : new ForensicsException("cannot read " + name + ": " + Disk.reason(cause), cause);
    }

    ForensicsException failure(IOException cause) {
        return failure(name, cause);
    }

    byte[] payload(FrameLocation location) {
        try {
            return location.read(file).payload();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** The array is shared and must not be changed. */
    byte[] cachedPayload(FrameLocation location) {
        byte[] payload = lookUp(location.position());
        if (payload == null) {
            payload = payload(location);
            remember(location.position(), payload);
        }
        return payload;
    }

    synchronized void close() throws IOException {
        cache.clear();
        cachedBytes = 0;
        file.close();
    }

    private synchronized byte @Nullable [] lookUp(long position) {
        return cache.get(position);
    }

    private synchronized void remember(long position, byte[] payload) {
        if (cache.put(position, payload) == null) {
            cachedBytes += payload.length;
        }
        Iterator<byte[]> eldest = cache.values().iterator();
        while (cachedBytes > CACHE_BYTES) {
            cachedBytes -= eldest.next().length;
            eldest.remove();
        }
    }
}
