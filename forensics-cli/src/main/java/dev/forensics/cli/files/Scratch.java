package dev.forensics.cli.files;

import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A private temporary directory: under TMPDIR, else /var/tmp, which unlike /tmp is rarely held in memory. */
public final class Scratch implements AutoCloseable {
    /** Waits until this process lets go of its input, however that happens. Children may write for a moment longer. */
    private static final String JANITOR =
            "trap '' HUP INT TERM; read -r _; rm -rf -- \"$0\" \"$0.deleted\" || { sleep 1; rm -rf -- \"$0\"; }";

    private static volatile boolean needsJanitor;

    private final Path path;
    private final @Nullable Process janitor;
    private final Thread atExit = new Thread(this::delete);

    private Scratch(Path path) throws IOException {
        this.path = path;
        this.janitor = needsJanitor ? startJanitor(path) : null;
    }

    /** From now on, directories may hold what was decrypted, so they are deleted after SIGKILL too. */
    public static void removeEvenAfterKill() {
        needsJanitor = true;
    }

    /** In a session of its own if that can be had, so that a kill of the whole group spares it. */
    private static Process startJanitor(Path directory) throws IOException {
        List<String> command = new ArrayList<>(List.of("/bin/sh", "-c", JANITOR, directory.toString()));
        if (Files.isExecutable(Path.of("/usr/bin/setsid"))) {
            command.add(0, "/usr/bin/setsid");
        }
        return new ProcessBuilder(command)
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start();
    }

    /** Whoever sets TMPDIR may have chosen an encrypted volume, so what is decrypted must go nowhere else. */
    public static boolean ignoresTmpdir() {
        String chosen = System.getenv("TMPDIR");
        return chosen != null && !chosen.isEmpty() && !Files.isWritable(Path.of(chosen));
    }

    public static Path parent() {
        String chosen = System.getenv("TMPDIR");
        Path parent = Path.of(chosen == null || chosen.isEmpty() ? "/var/tmp" : chosen);
        return Files.isWritable(parent) ? parent : Path.of("/tmp");
    }

    public static Scratch create(String purpose) {
        if (needsJanitor && ignoresTmpdir()) {
            throw new ForensicsException(
                    "cannot write to " + System.getenv("TMPDIR") + "; set TMPDIR to another directory");
        }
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
        Runtime.getRuntime().addShutdownHook(scratch.atExit);
        return scratch;
    }

    public Path path() {
        return path;
    }

    @Override
    public void close() {
        delete();
        try {
            Runtime.getRuntime().removeShutdownHook(atExit);
        } catch (IllegalStateException ignored) {
            // The JVM is ending, and the hook finds nothing left.
        }
    }

    private synchronized void delete() {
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
        if (janitor != null) {
            janitor.destroyForcibly();
        }
    }
}
