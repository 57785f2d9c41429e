package dev.forensics.cli.report;

import dev.forensics.report.unwind.StackFrame;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Source lines. An incident may name any file as its source, so only those under a chosen directory are read, and
 * those that were downloaded for it.
 */
public record Sources(@Nullable Path directory, Map<String, Path> downloaded) {
    private static final int LONGEST_LINE = 200;

    public Sources(@Nullable Path directory) {
        this(directory, Map.of());
    }

    Optional<String> line(@Nullable StackFrame frame) {
        if (frame == null || frame.file() == null || frame.line() == null) {
            return Optional.empty();
        }
        try {
            Path file = inDirectory(frame.file()).orElse(downloaded.get(frame.file()));
            if (file != null) {
                return new String(Files.readAllBytes(file), StandardCharsets.UTF_8)
                        .lines()
                        .skip(frame.line() - 1L)
                        .findFirst()
                        .map(text -> text.strip().replace('\t', ' '))
                        .map(text -> text.substring(0, Math.min(text.length(), LONGEST_LINE)));
            }
        } catch (IOException | InvalidPathException ignored) {
            // The report stands without the quotation.
        }
        return Optional.empty();
    }

    /** The file is looked for by ever shorter ends of its path, since it was usually built elsewhere. */
    private Optional<Path> inDirectory(String path) throws IOException {
        if (directory == null) {
            return Optional.empty();
        }
        Path root = directory.toRealPath();
        Path named = Path.of(path);
        for (int skipped = 0; skipped < named.getNameCount(); skipped++) {
            Path file = root.resolve(named.subpath(skipped, named.getNameCount()));
            if (Files.isRegularFile(file) && file.toRealPath().startsWith(root)) {
                return Optional.of(file);
            }
        }
        return Optional.empty();
    }
}
