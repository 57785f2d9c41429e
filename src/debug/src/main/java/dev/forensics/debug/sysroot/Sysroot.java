package dev.forensics.debug.sysroot;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.incident.StoredFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * An incident's ELF files, in a folder under their recorded paths, for gdb and elfutils. The paths are
 * untrusted: every character that could mean something to a terminal, a shell or gdb becomes an underscore.
 */
public final class Sysroot {
    private static final byte[] ELF_MAGIC = {0x7f, 'E', 'L', 'F'};
    private static final int LONGEST_NAME = 200;
    private static final int MOST_NAMES = 16;

    private final IncidentFile incident;
    private final Path root;
    private final Map<Long, Optional<Path>> extracted = new HashMap<>();

    /** {@code root} is an empty folder, which stays the caller's to delete. */
    public Sysroot(IncidentFile incident, Path root) {
        this.incident = incident;
        this.root = root;
    }

    public Path root() {
        return root;
    }

    public void extractAll(Collection<Mapping> mappings) {
        mappings.forEach(this::extract);
    }

    /** The copy of the file that a mapping shows, made on first use. Empty if that is not ELF. */
    public Optional<Path> extract(Mapping mapping) {
        if (mapping.kind() != Mapping.Kind.FILE) {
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
            try {
                ElfNames.clean(path);
            } catch (IOException e) {
                throw cannotWrite(e);
            }
            return Optional.of(path);
        });
    }

    /** Gives an extracted file a second recorded path, such as the one by which a program names its loader. */
    public void alias(Path file, String name) {
        if (!Files.exists(inside(root, name))) {
            try {
                Files.copy(file, freePath(name, 0));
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
            createFolder(Objects.requireNonNull(free.getParent()));
        } catch (IOException e) {
            throw cannotWrite(e);
        }
        return free;
    }

    /** Never the root, so that it stays gone once Ctrl-C has removed it. */
    private void createFolder(Path folder) throws IOException {
        if (!folder.equals(root) && !Files.isDirectory(folder)) {
            createFolder(Objects.requireNonNull(folder.getParent()));
            Files.createDirectory(folder);
        }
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
        return new ForensicsException("cannot write to " + root + "; free some space there", cause);
    }
}
