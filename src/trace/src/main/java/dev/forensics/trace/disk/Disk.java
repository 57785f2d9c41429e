package dev.forensics.trace.disk;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Directory chores, free space, and the wording of failures. */
public final class Disk {
    /** What appending leaves free, so that eviction, which frees space, can still write. */
    public static final long HEADROOM_BYTES = 8 << 20;

    /** What the writes that lead to free space leave free. */
    public static final long LAST_HEADROOM_BYTES = 1 << 20;

    private Disk() {}

    public static long freeBytes(Path directory) {
        return directory.toFile().getUsableSpace();
    }

    public static void requireFree(Path directory, long bytes) throws IOException {
        if (freeBytes(directory) < bytes) {
            throw new IOException(Files.isDirectory(directory) ? "the disk is full" : "its directory is gone");
        }
    }

    /** The entries, sorted by name. */
    public static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.sorted().toList();
        } catch (UncheckedIOException e) {
            throw new IOException(reason(e), e);
        }
    }

    public static String name(Path path) {
        return String.valueOf(path.getFileName());
    }

    /** A name that sorts as the number does. */
    public static String numbered(int number) {
        return String.format(Locale.ROOT, "%010d", number);
    }

    public static void deleteTree(Path path) throws IOException {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            for (Path entry : list(path)) {
                deleteTree(entry);
            }
        }
        Files.deleteIfExists(path);
    }

    /** The cause in a few words. Several of Java's exceptions carry only the path. */
    public static String reason(Throwable failure) {
        if (failure instanceof NoSuchFileException) {
            return "No such file or directory";
        }
        if (failure instanceof AccessDeniedException) {
            return "Permission denied";
        }
        if (failure instanceof FileAlreadyExistsException) {
            return "a file is in the way";
        }
        String message = failure instanceof FileSystemException system ? system.getReason() : failure.getMessage();
        return message == null
                ? failure.getClass().getSimpleName()
                : message.lines().findFirst().orElse("");
    }
}
