package dev.forensics.cli.unit;

import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Finds a unit's files as the system's manager does, below a root directory. */
record UnitFiles(Path root) {
    /** In the order of precedence, but for those that systemd fills anew at each boot or reload. */
    static final List<String> DIRECTORIES = List.of(
            "etc/systemd/system.control",
            "run/systemd/system.control",
            "etc/systemd/system",
            "etc/systemd/system.attached",
            "run/systemd/system",
            "run/systemd/system.attached",
            "usr/local/lib/systemd/system",
            "lib/systemd/system",
            "usr/lib/systemd/system");

    static final List<String> GENERATED = List.of(
            "run/systemd/transient",
            "run/systemd/generator.early",
            "run/systemd/generator",
            "run/systemd/generator.late");

    private static final int MOST_LINKS = 32;

    static List<String> entries(Path directory) {
        String[] names = directory.toFile().list();
        return names == null ? List.of() : Stream.of(names).sorted().toList();
    }

    private Stream<String> allEntries() {
        return DIRECTORIES.stream()
                .flatMap(directory -> entries(root.resolve(directory)).stream())
                .distinct();
    }

    /** The unit's own file, or else its template's. It may be a link. */
    Optional<Path> entry(UnitName unit, List<String> directories) {
        return Stream.of(unit, unit.template())
                .flatMap(name -> directories.stream()
                        .map(directory -> root.resolve(directory).resolve(name.toString())))
                .filter(file -> Files.exists(file, LinkOption.NOFOLLOW_LINKS))
                .findFirst();
    }

    private Path target(Path link) {
        try {
            Path target = Files.readSymbolicLink(link);
            return (target.isAbsolute() ? Path.of(root + target.toString()) : link.resolveSibling(target)).normalize();
        } catch (IOException e) {
            throw new ForensicsException("cannot read " + link + ": " + Words.reason(e), e);
        }
    }

    Path follow(Path file) {
        Path reached = file;
        for (int links = 0; links < MOST_LINKS && Files.isSymbolicLink(reached); links++) {
            reached = target(reached);
        }
        return reached;
    }

    /** A link to another name in the search path is an alias. One that leads out of it keeps its own name. */
    UnitName canonical(UnitName unit) {
        UnitName name = unit;
        for (int links = 0; links < MOST_LINKS; links++) {
            Optional<UnitName> next = entry(name, DIRECTORIES)
                    .filter(Files::isSymbolicLink)
                    .map(this::target)
                    .filter(file ->
                            DIRECTORIES.stream().anyMatch(directory -> file.startsWith(root.resolve(directory))))
                    .map(file -> String.valueOf(file.getFileName()))
                    .filter(UnitName::isService)
                    .map(UnitName::parse)
                    .map(name::as);
            if (next.isEmpty() || next.get().equals(name)) {
                break;
            }
            name = next.get();
        }
        return name;
    }

    /** The unit's name, and then its aliases. */
    List<UnitName> names(UnitName unit) {
        Stream<UnitName> aliases = allEntries()
                .filter(UnitName::isService)
                .map(UnitName::parse)
                .map(unit::as)
                .filter(other -> canonical(other).equals(unit));
        return Stream.concat(Stream.of(unit), aliases).distinct().toList();
    }

    /** Those of a template that have files of their own, and so may have another command. */
    List<UnitName> specialInstances(UnitName template) {
        return allEntries()
                .map(name -> name.replaceFirst("\\.d$", ""))
                .filter(UnitName::isService)
                .map(UnitName::parse)
                .filter(name -> name.isInstance() && name.template().equals(template))
                .distinct()
                .toList();
    }

    /** By their names, which is the order in which they apply. One that is masked is no regular file. */
    NavigableMap<String, Path> dropIns(List<UnitName> names, List<String> directories) {
        List<Path> folders = new ArrayList<>();
        for (UnitName name : names) {
            for (String directory : directories) {
                name.dropInNames()
                        .forEach(owner -> folders.add(root.resolve(directory).resolve(owner + ".d")));
            }
        }
        directories.forEach(directory -> folders.add(root.resolve(directory).resolve("service.d")));
        NavigableMap<String, Path> found = new TreeMap<>();
        for (Path folder : folders) {
            entries(follow(folder)).stream()
                    .filter(name -> name.endsWith(".conf") && !name.startsWith("."))
                    .forEach(name ->
                            found.putIfAbsent(name, follow(follow(folder).resolve(name))));
        }
        found.values().removeIf(file -> !Files.isRegularFile(file));
        return found;
    }
}
