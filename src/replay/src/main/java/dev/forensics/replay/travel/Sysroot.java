package dev.forensics.replay.travel;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.store.IncidentFile;
import dev.forensics.trace.store.StoredFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An incident's ELF files, in a private temporary folder under their recorded paths, for gdb and elfutils. The paths are
 * untrusted: every character that could mean something to a terminal, a shell or gdb becomes an underscore.
 */
public final class Sysroot implements AutoCloseable {
    private static final byte[] ELF_MAGIC = {0x7f, 'E', 'L', 'F'};
    private static final int LONGEST_NAME = 200;
    private static final int MOST_NAMES = 16;

    private final IncidentFile incident;
    private final Path root;
    private final Map<Long, Optional<Path>> extracted = new HashMap<>();
    private final Thread cleaner = new Thread(this::delete);
    private boolean isDeleted;

    private Sysroot(IncidentFile incident, Path root) {
        this.incident = incident;
        this.root = root;
        Runtime.getRuntime().addShutdownHook(cleaner);
    }

    /** Empty at first, under TMPDIR or else /var/tmp. It is also deleted when the JVM ends. */
    public static Sysroot create(IncidentFile incident) {
        String chosen = System.getenv("TMPDIR");
        Path parent = Path.of(chosen == null || chosen.isEmpty() ? "/var/tmp" : chosen)
                .toAbsolutePath();
        try {
            return new Sysroot(
                    incident,
                    Files.createTempDirectory(Files.isWritable(parent) ? parent : Path.of("/tmp"), "forensics-files-"));
        } catch (IOException e) {
            throw new ForensicsException("cannot create a directory in " + parent + "; set TMPDIR to another", e);
        }
    }

    public Path root() {
        return root;
    }

    public void extractAll(Collection<Mapping> mappings) {
        mappings.forEach(this::extract);
    }

    /** The copy of the file that a mapping shows, made on first use. Empty if that is not ELF. */
    public synchronized Optional<Path> extract(Mapping mapping) {
        if (mapping.kind() != Mapping.Kind.FILE || isDeleted) {
            return Optional.empty();
        }
        return extracted.computeIfAbsent(mapping.backing(), id -> {
            StoredFile file = incident.file(id);
            byte[] magic = new byte[ELF_MAGIC.length];
            file.read(0, magic, 0, magic.length);
            if (!Arrays.equals(magic, ELF_MAGIC)) {
                return Optional.empty();
            }
            Path path = freePath(mapping.name(), id);
            file.copyTo(path);
            return Optional.of(path);
        });
    }

    /** Gives an extracted file a second recorded path, such as the one by which a program names its loader. */
    public synchronized void alias(Path file, String name) {
        if (!isDeleted && !Files.exists(inside(root, name))) {
            try {
                Files.createLink(freePath(name, 0), file);
            } catch (IOException e) {
                throw cannotWrite(e);
            }
        }
    }

    /** Two files may have had the same path, or one the path of another's folder. */
    private Path freePath(String name, long id) {
        Path path = inside(root, name);
        boolean isTaken = Files.exists(path);
        for (Path folder = path.getParent(); folder != null && !folder.equals(root); folder = folder.getParent()) {
            isTaken |= Files.isRegularFile(folder);
        }
        Path free = isTaken ? inside(root.resolve("@" + Long.toHexString(id)), name) : path;
        try {
            Files.createDirectories(Objects.requireNonNull(free.getParent()));
        } catch (IOException e) {
            throw cannotWrite(e);
        }
        return free;
    }

    private static Path inside(Path folder, String name) {
        List<String> parts = Arrays.stream(
                        name.replaceFirst(" \\(deleted\\)$", "").split("/"))
                .filter(part -> !part.isEmpty())
                .map(part -> part.matches("\\.\\.?") ? "_" : part.replaceAll("[^A-Za-z0-9._+-]", "_"))
                .map(part -> part.substring(0, Math.min(part.length(), LONGEST_NAME)))
                .toList();
        return folder.resolve(
                parts.isEmpty()
                        ? "_"
                        : String.join("/", parts.subList(Math.max(0, parts.size() - MOST_NAMES), parts.size())));
    }

    private ForensicsException cannotWrite(IOException cause) {
        return new ForensicsException(
                "cannot write to " + root + "; free some space or set TMPDIR to another place", cause);
    }

    private synchronized void delete() {
        if (isDeleted) {
            return;
        }
        isDeleted = true;
        try (Stream<Path> tree = Files.walk(root)) {
            for (Path entry : tree.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(entry);
            }
        } catch (IOException e) {
            throw new ForensicsException("could not delete " + root + "; delete it by hand", e);
        }
    }

    @Override
    public void close() {
        delete();
        try {
            Runtime.getRuntime().removeShutdownHook(cleaner);
        } catch (IllegalStateException ignored) {
            // The JVM is already ending.
        }
    }
}
