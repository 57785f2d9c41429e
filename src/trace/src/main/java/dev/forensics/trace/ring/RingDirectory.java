package dev.forensics.trace.ring;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.disk.NativeFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.slf4j.Logger;

/** A locked ring directory and its generations, of which the one with the highest number counts. */
final class RingDirectory implements AutoCloseable {
    private static final Logger LOG = Log.of(RingDirectory.class);
    private static final String LOCK_FILE = "lock";
    private static final String GENERATION = "generation-";
    private static final String DISCARDED = "discarded";

    final Path path;
    private final NativeFile lock;
    private int lastGeneration;

    RingDirectory(Path path) throws IOException {
        this.path = path;
        Files.createDirectories(path);
        lock = NativeFile.openOrCreate(path.resolve(LOCK_FILE));
        try {
            if (!lock.tryLock()) {
                throw new ForensicsException(
                        "the ring in " + path + " is in use; stop the other recorder, or use another directory");
            }
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    Generation recover() throws IOException {
        Disk.deleteTree(path.resolve(DISCARDED));
        List<Path> generations = generations();
        if (generations.isEmpty()) {
            return newGeneration();
        }
        for (Path older : generations.subList(0, generations.size() - 1)) {
            discard(older);
        }
        Path newest = generations.get(generations.size() - 1);
        lastGeneration = Integer.parseInt(Disk.name(newest).substring(GENERATION.length()));
        try {
            Generation generation = new Generation(newest);
            generation.recover();
            return generation;
        } catch (DamageException e) {
            // Segments are of no use without their base image.
            LOG.debug("{}: discarded: {}", newest, e.getMessage());
            discard(newest);
            return newGeneration();
        }
    }

    Generation newGeneration() throws IOException {
        return new Generation(path.resolve(GENERATION + Disk.numbered(++lastGeneration)));
    }

    /** Renames first, so that a kill cannot leave half a generation to be recovered. */
    void discard(Path generation) throws IOException {
        Path discarded = path.resolve(DISCARDED);
        Disk.deleteTree(discarded);
        if (Files.exists(generation)) {
            Files.move(generation, discarded, StandardCopyOption.ATOMIC_MOVE);
            Disk.deleteTree(discarded);
        }
    }

    /** Deletes what a ring creates, and the directory unless something else is in it. */
    void delete() throws IOException {
        for (Path generation : generations()) {
            discard(generation);
        }
        Disk.deleteTree(path.resolve(DISCARDED));
        Files.delete(path.resolve(LOCK_FILE));
        if (Disk.list(path).isEmpty()) {
            Files.delete(path);
        }
    }

    private List<Path> generations() throws IOException {
        return Disk.list(path).stream()
                .filter(entry -> Disk.name(entry).matches(GENERATION + "[01]\\d{9}"))
                .toList();
    }

    @Override
    public void close() {
        lock.close();
    }
}
