package dev.forensics.cli.files;

import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.function.Function;

/** A file that a command writes: private to its owner, and under its name only once it is complete. */
public final class OutputFile {
    private OutputFile() {}

    /** Fails now, rather than after the work, and leaves an existing file as it is. */
    public static void requireWritable(Path file) {
        try {
            Files.delete(createBeside(file));
        } catch (IOException e) {
            throw unwritable(file, e);
        }
    }

    /** Keeps a slip of the hand from replacing the file that a command reads. */
    public static void requireOtherThan(Path file, Path input) {
        try {
            if (Files.exists(file) && Files.exists(input) && Files.isSameFile(file, input)) {
                throw new ForensicsException(file + " is the incident itself; choose another name for the output");
            }
        } catch (IOException e) {
            throw unwritable(file, e);
        }
    }

    /** For a command that has {@code --force}. */
    public static void requireAbsent(Path file) {
        if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            throw new ForensicsException(file + " exists; choose another name, or replace it with --force");
        }
    }

    /** For a writer that replaces the path that it is given. A file that has appeared meanwhile stays as it is. */
    public static <T> T writeNew(Path file, Function<Path, T> writer) {
        try {
            Path partial = createBeside(file);
            partial.toFile().deleteOnExit();
            try {
                T result = writer.apply(partial);
                requireAbsent(file);
                Files.move(partial, file);
                return result;
            } finally {
                Files.deleteIfExists(partial);
            }
        } catch (IOException e) {
            throw unwritable(file, e);
        }
    }

    /** Fills a new, empty file. */
    public interface Content {
        void writeTo(FileChannel channel) throws IOException;
    }

    public static void write(Path file, String text) {
        write(file, new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)));
    }

    public static void write(Path file, InputStream content) {
        write(file, channel -> content.transferTo(Channels.newOutputStream(channel)));
    }

    public static void write(Path file, Content content) {
        try {
            Path partial = createBeside(file);
            partial.toFile().deleteOnExit();
            try (FileChannel channel = FileChannel.open(partial, StandardOpenOption.WRITE)) {
                content.writeTo(channel);
                channel.force(true);
                Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(partial);
            }
        } catch (IOException e) {
            throw unwritable(file, e);
        }
    }

    private static Path createBeside(Path file) throws IOException {
        try {
            if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
                throw new IOException(Files.isDirectory(file) ? "it is a directory" : "it is not a regular file");
            }
        } catch (NoSuchFileException expected) {
            // Any other failure, such as a name that is too long, would come back at the end.
        }
        return Files.createTempFile(
                Objects.requireNonNull(file.toAbsolutePath().getParent()), ".forensics-", ".partial");
    }

    private static ForensicsException unwritable(Path file, IOException cause) {
        String reason = cause instanceof NoSuchFileException ? "its directory does not exist" : Words.reason(cause);
        return new ForensicsException("cannot write " + file + ": " + reason + "; choose another place", cause);
    }
}
