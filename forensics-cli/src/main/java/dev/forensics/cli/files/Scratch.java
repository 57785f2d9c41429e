package dev.forensics.cli.files;

import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A private temporary directory: under TMPDIR, else /var/tmp, which unlike /tmp is rarely held in memory. */
public final class Scratch implements AutoCloseable {
    private final Path path;

    private Scratch(Path path) {
        this.path = path;
    }

    public static Path parent() {
        String chosen = System.getenv("TMPDIR");
        Path parent = Path.of(chosen == null || chosen.isEmpty() ? "/var/tmp" : chosen);
        return Files.isWritable(parent) ? parent : Path.of("/tmp");
    }

    public static Scratch create(String purpose) {
        Path parent = parent();
        try {
            return new Scratch(Files.createTempDirectory(parent.toAbsolutePath(), "forensics-" + purpose + "-"));
        } catch (IOException e) {
            throw new ForensicsException(
                    "cannot create a directory in " + parent + ": " + Words.reason(e) + "; set TMPDIR to another", e);
        }
    }

    /** Deleted when the JVM ends, also by Ctrl-C. */
    public static Scratch untilExit(String purpose) {
        Scratch scratch = create(purpose);
        Runtime.getRuntime().addShutdownHook(new Thread(scratch::close));
        return scratch;
    }

    public Path path() {
        return path;
    }

    @Override
    public synchronized void close() {
        if (!Files.exists(path)) {
            return;
        }
        // After Ctrl-C another thread may still be creating files, which it cannot under a new name.
        Path doomed = path.resolveSibling(path.getFileName() + ".deleted");
        try (Stream<Path> tree = Files.walk(Files.move(path, doomed))) {
            for (Path entry : tree.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(entry);
            }
        } catch (IOException | UncheckedIOException e) {
            Terminal.warn("could not delete " + (Files.exists(doomed) ? doomed : path) + "; delete it by hand");
        }
    }
}
