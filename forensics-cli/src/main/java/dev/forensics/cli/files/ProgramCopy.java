package dev.forensics.cli.files;

import dev.forensics.cli.output.Words;
import dev.forensics.debug.gdb.inferior.LoadedProgram;
import dev.forensics.debug.sysroot.Sysroot;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The recorded program and its libraries, in a directory that gdb takes as the sysroot of a core. */
public record ProgramCopy(Timeline timeline, Sysroot extracted) {

    /** Returns the copy of the executable. */
    public static Optional<Path> write(IncidentFile file, Timeline timeline, Path directory) {
        try {
            return new ProgramCopy(timeline, new Sysroot(file, Files.createDirectory(directory))).extract();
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
        program.linkMaps().forEach(library -> alias(library.dynamic(), program.nameOf(library)));
        return fileAt(program.auxiliary(LoadedProgram.AT_PHDR));
    }

    private void alias(long address, String name) {
        fileAt(address).filter(file -> !name.isEmpty()).ifPresent(file -> extracted.alias(file, name));
    }

    private Optional<Path> fileAt(long address) {
        return timeline.mappingAt(address).flatMap(extracted::extract);
    }
}
