package dev.forensics.cli.recording;

import dev.forensics.linux.ForensicsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds a program as execvp does. */
public final class PathSearch {
    private PathSearch() {}

    public static Optional<Path> find(String name) {
        return candidates(name)
                .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
                .findFirst();
    }

    public static Path require(String name) {
        return find(name).orElseThrow(() -> new ForensicsException("cannot run " + name + ": " + whyNot(name)));
    }

    private static String whyNot(String name) {
        Optional<Path> found = candidates(name).filter(Files::exists).findFirst();
        if (found.isPresent() && Files.isRegularFile(found.get())) {
            return found.get() + " is not executable; check its mode (chmod +x) and its mount (noexec)";
        }
        if (name.contains("/")) {
            return found.isPresent() ? "it is not a regular file; name a program" : "no such file; check the path";
        }
        return Files.isRegularFile(Path.of(name))
                ? "command not found in PATH; for the file in this directory, write ./" + name
                : "command not found; check the name and PATH";
    }

    private static Stream<Path> candidates(String name) {
        if (name.contains("/")) {
            return Stream.of(Path.of(name));
        }
        String directories = Objects.requireNonNullElse(System.getenv("PATH"), "/bin:/usr/bin");
        return Arrays.stream(directories.split(":", -1)).map(directory -> Path.of(directory, name));
    }
}
