package dev.forensics.daemon.host;

import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/**
 * The daemon's files, locked against a second daemon.
 *
 * <pre>
 * incidents/ID.incident[.age]
 * catalog/ID.json      an incident's owner, pin, signature and repeats
 * outbox/ID            on-incident has yet to succeed for it
 * uploads/ID.json      it has yet to reach the store, and how far it has got
 * rings/NAME/
 * lost/                rings that are waiting to be sealed
 * services/NAME.json   the processes to look for after a restart
 * scratch/             trials, and incidents that retention has not yet admitted; emptied at start
 * </pre>
 */
public final class DataDirectory {
    private final Path root;

    @SuppressWarnings("UnusedVariable") // The lock lasts as long as its channel is reachable.
    private final FileChannel lock;

    private DataDirectory(Path root, FileChannel lock) {
        this.root = root;
        this.lock = lock;
    }

    public static DataDirectory open(Path root) {
        try {
            Files.createDirectories(root);
            FileChannel lock = FileChannel.open(
                    root.resolve("lock"),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.WRITE,
                    LinkOption.NOFOLLOW_LINKS);
            if (lock.tryLock() == null) {
                throw new ForensicsException(
                        "another forensicsd is using " + root + ". Stop it, or choose another data-dir.");
            }
            DataDirectory data = new DataDirectory(root, lock);
            for (Path folder : List.of(
                    data.incidents(),
                    data.catalog(),
                    data.outbox(),
                    data.uploads(),
                    data.rings(),
                    data.lost(),
                    data.services(),
                    data.scratch())) {
                Files.createDirectories(folder);
                if (!Files.getAttribute(folder, "unix:uid").equals(Posix.UID)) {
                    throw new ForensicsException(
                            folder + " belongs to another user. Change its owner, or choose another data-dir.");
                }
                Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
            }
            names(data.scratch(), "").forEach(name -> delete(data.scratch().resolve(name)));
            return data;
        } catch (IOException e) {
            throw new ForensicsException(
                    "cannot use " + root + ": " + Failures.reason(e)
                            + ". Set data-dir to a directory that this user can write.",
                    e);
        }
    }

    public Path root() {
        return root;
    }

    public Path incidents() {
        return root.resolve("incidents");
    }

    public Path catalog() {
        return root.resolve("catalog");
    }

    public Path rings() {
        return root.resolve("rings");
    }

    public Path outbox() {
        return root.resolve("outbox");
    }

    public Path uploads() {
        return root.resolve("uploads");
    }

    public Path lost() {
        return root.resolve("lost");
    }

    public Path services() {
        return root.resolve("services");
    }

    private Path scratch() {
        return root.resolve("scratch");
    }

    public Path newScratchPath() {
        return scratch().resolve(UUID.randomUUID().toString());
    }

    public long freeBytes() {
        return root.toFile().getUsableSpace();
    }

    public long capacityBytes() {
        return root.toFile().getTotalSpace();
    }

    /** The entries that end in the suffix, without it. */
    public static List<String> names(Path folder, String suffix) {
        return Arrays.stream(Objects.requireNonNullElse(folder.toFile().list(), new String[0]))
                .filter(name -> name.endsWith(suffix))
                .map(name -> name.substring(0, name.length() - suffix.length()))
                .sorted()
                .toList();
    }

    public static void sync(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            channel.force(true);
        }
    }

    /** A file or a tree, if it exists. */
    public static void delete(Path path) {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            names(path, "").forEach(name -> delete(path.resolve(name)));
        }
        try {
            Files.deleteIfExists(path);
        } catch (IOException e) {
            throw Failures.cannot("delete " + path, e);
        }
    }
}
