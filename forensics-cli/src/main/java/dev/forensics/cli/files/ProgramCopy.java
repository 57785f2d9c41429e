package dev.forensics.cli.files;

import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.gdb.inferior.LoadedProgram;
import dev.forensics.replay.travel.Sysroot;
import dev.forensics.replay.travel.Timeline;
import dev.forensics.trace.store.IncidentFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** The recorded program and its libraries, in a directory that gdb takes as the sysroot of a core. */
public record ProgramCopy(Timeline timeline, Sysroot extracted) {
    private static final int NAME_IN_LINK_MAP = 8;
    private static final int LONGEST_PATH = 4096;

    /** Returns the copy of the executable. */
    public static Optional<Path> write(IncidentFile file, Timeline timeline, Path directory) {
        try (Sysroot extracted = Sysroot.create(file)) {
            Optional<Path> executable = new ProgramCopy(timeline, extracted).extract();
            Files.createDirectory(directory);
            try (Stream<Path> tree = Files.walk(extracted.root())) {
                for (Path source : tree.skip(1).toList()) {
                    Files.copy(source, directory.resolve(extracted.root().relativize(source)));
                }
            }
            return executable.map(source -> directory.resolve(extracted.root().relativize(source)));
        } catch (IOException e) {
            throw new ForensicsException(
                    "cannot write " + directory + ": " + Words.reason(e) + "; choose another place with --sysroot", e);
        }
    }

    /** gdb looks for a library by the name that the dynamic linker used, which is often that of a link. */
    private Optional<Path> extract() {
        extracted.extractAll(timeline.mappings());
        LoadedProgram program = new LoadedProgram(timeline, timeline.auxiliaryVector());
        program.interpreter().ifPresent(name -> alias(program.auxiliary(LoadedProgram.AT_BASE), name));
        for (LoadedProgram.LinkMap library : program.linkMaps()) {
            byte[] name = timeline.read(timeline.readLong(library.address() + NAME_IN_LINK_MAP), LONGEST_PATH);
            alias(library.dynamic(), new String(name, StandardCharsets.UTF_8).split("\0", 2)[0]);
        }
        return fileAt(program.auxiliary(LoadedProgram.AT_PHDR));
    }

    private void alias(long address, String name) {
        fileAt(address).filter(file -> !name.isEmpty()).ifPresent(file -> extracted.alias(file, name));
    }

    private Optional<Path> fileAt(long address) {
        return timeline.mappings().stream()
                .filter(mapping -> mapping.start() <= address && address < mapping.end())
                .findFirst()
                .flatMap(extracted::extract);
    }
}
