package dev.forensics.cli.unit;

import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Writes and removes the drop-ins below one root directory. */
public final class EnabledUnits {
    private final UnitFiles files;
    private final Path launcher;
    private final Generator generator;
    private final Path units;

    /** {@code command} is the forensics script. {@code launcher} is a path within the root. */
    public EnabledUnits(Path root, Path command, Path launcher) {
        if (!Files.isDirectory(root)) {
            throw new ForensicsException(root + " is not a directory");
        }
        this.files = new UnitFiles(root.toAbsolutePath().normalize());
        this.launcher = launcher;
        this.generator = new Generator(files.root(), command, launcher);
        this.units = files.root().resolve("etc/systemd/system");
    }

    public UnitName find(String name) {
        return files.canonical(UnitName.parse(name));
    }

    private static Path fileOf(Path directory, UnitName unit) {
        return directory.resolve(unit + ".d").resolve(DropIn.FILE_NAME);
    }

    private Map<UnitName, DropIn> installed() {
        Map<UnitName, DropIn> found = new LinkedHashMap<>();
        UnitFiles.entries(units).stream()
                .filter(folder -> folder.endsWith(".d"))
                .map(folder -> folder.substring(0, folder.length() - ".d".length()))
                .filter(UnitName::isService)
                .map(UnitName::parse)
                .filter(unit -> Files.isRegularFile(fileOf(units, unit)))
                .forEach(unit -> found.put(unit, DropIn.read(fileOf(units, unit))));
        return found;
    }

    /** A template's drop-in would replace the command of an instance that has its own, so each such gets one too. */
    private List<UnitName> coveredBy(DropIn dropIn, Map<UnitName, DropIn> installed) {
        List<UnitName> covered = new ArrayList<>();
        if (dropIn.enabled().isTemplate()) {
            covered.addAll(files.specialInstances(dropIn.enabled()));
            covered.removeIf(instance -> installed.containsKey(instance)
                    && installed.get(instance).enabled().equals(instance));
        }
        covered.add(dropIn.enabled());
        return covered;
    }

    /** Returns the drop-in's file. Nothing is written for a unit that is refused. */
    public Path enable(DropIn dropIn) {
        UnitName unit = dropIn.enabled();
        if (!Files.isExecutable(Path.of(files.root() + launcher.toString()))) {
            throw new ForensicsException("the launcher " + launcher + " is missing below " + files.root());
        }
        try {
            dropIn.body(files, unit, launcher);
        } catch (ForensicsException e) {
            throw new ForensicsException("cannot enable " + unit + ": " + e.getMessage(), e);
        }
        try {
            List<UnitName> covered = coveredBy(dropIn, installed());
            write(generator.file(), generator.text(), "rwxr-xr-x");
            for (UnitName each : covered) {
                writeDropIn(units, dropIn, each);
            }
        } catch (IOException e) {
            throw unwritable(units, e);
        }
        return fileOf(units, unit);
    }

    /** For the generator. Whatever is in {@code directory} overrides /etc, even a template's file an instance's. */
    public void refreshInto(Path directory) {
        Map<UnitName, DropIn> installed = installed();
        try {
            for (DropIn dropIn : installed.values().stream().distinct().toList()) {
                for (UnitName each : coveredBy(dropIn, installed)) {
                    writeDropIn(directory, dropIn, each);
                }
            }
        } catch (IOException e) {
            throw unwritable(directory, e);
        }
    }

    private void writeDropIn(Path directory, DropIn dropIn, UnitName unit) throws IOException {
        String sources = DropIn.sources(files, unit);
        // Taken first, so that a change meanwhile makes the drop-in stale and not wrong.
        String text = dropIn.header(sources, generator.checksum(sources));
        try {
            text += dropIn.body(files, unit, launcher);
        } catch (ForensicsException e) {
            Terminal.warn(unit + " starts without the launcher: " + e.getMessage());
        }
        write(fileOf(directory, unit), text, "rw-r--r--");
    }

    /** False if it was not enabled. */
    public boolean disable(UnitName unit) {
        Map<UnitName, DropIn> installed = installed();
        List<UnitName> own = installed.entrySet().stream()
                .filter(entry -> entry.getValue().enabled().equals(unit))
                .map(Map.Entry::getKey)
                .toList();
        DropIn ofTemplate = unit.isInstance() ? installed.get(unit.template()) : null;
        if (own.isEmpty() && ofTemplate != null) {
            throw new ForensicsException(unit + " is enabled through its template; disable " + unit.template());
        }
        try {
            for (UnitName each : own) {
                if (ofTemplate == null) {
                    remove(fileOf(units, each));
                } else {
                    writeDropIn(units, ofTemplate, each);
                }
            }
            if (installed().isEmpty() && Files.exists(generator.file())) {
                remove(generator.file());
            }
        } catch (IOException e) {
            throw unwritable(units, e);
        }
        return !own.isEmpty();
    }

    private static void remove(Path file) throws IOException {
        Files.delete(file);
        try {
            Path folder = Objects.requireNonNull(file.getParent());
            if (!Files.isSymbolicLink(folder)) {
                Files.delete(folder);
            }
        } catch (DirectoryNotEmptyException expected) {
            // It has files of others.
        }
    }

    /** systemd ignores a hidden file, so it never sees a part of this one. */
    private static void write(Path file, String text, String mode) throws IOException {
        createReadable(Objects.requireNonNull(file.getParent()));
        Path partial = Files.createTempFile(file.getParent(), ".forensics-", ".partial");
        try {
            Files.writeString(
                    partial, text, StandardCharsets.ISO_8859_1, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            Files.setPosixFilePermissions(partial, PosixFilePermissions.fromString(mode));
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    private static void createReadable(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            createReadable(Objects.requireNonNull(directory.getParent()));
            Files.createDirectory(directory);
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        }
    }

    private static ForensicsException unwritable(Path directory, IOException cause) {
        return new ForensicsException(
                "cannot change " + directory + ": " + Words.reason(cause) + "; run this as root", cause);
    }

    /** False if no systemd runs from this root, or it refuses. */
    public boolean reloadSystemd() {
        if (files.root().getNameCount() > 0 || !Files.isDirectory(Path.of("/run/systemd/system"))) {
            return false;
        }
        try {
            return new ProcessBuilder("systemctl", "daemon-reload")
                            .inheritIO()
                            .start()
                            .onExit()
                            .join()
                            .exitValue()
                    == 0;
        } catch (IOException noSystemctl) {
            return false;
        }
    }
}
