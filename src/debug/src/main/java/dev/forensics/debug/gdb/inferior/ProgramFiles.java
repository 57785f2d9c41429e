package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.sysroot.Sysroot;
import dev.forensics.linux.SafeText;
import dev.forensics.linux.glibc.LinkMap;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.trace.checkpoint.Mapping;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The program and its libraries, as copies from the incident. Their names are the harmless ones of the sysroot. */
public final class ProgramFiles {
    private final Inferior inferior;
    private final Sysroot sysroot;

    public record Library(String name, long linkMap, long bias, long dynamic, long namespace) {}

    /** {@code mainLinkMap} is zero while the dynamic linker has no list. */
    public record Libraries(long mainLinkMap, List<Library> others) {}

    public ProgramFiles(Inferior inferior, Sysroot sysroot) {
        this.inferior = inferior;
        this.sysroot = sysroot;
        // gdb opens the dynamic linker by this name, before that has listed itself.
        LoadedProgram program = program();
        program.interpreter()
                .ifPresent(name ->
                        fileAt(program.auxiliary(LoadedProgram.AT_BASE)).ifPresent(file -> sysroot.alias(file, name)));
    }

    private LoadedProgram program() {
        return new LoadedProgram(inferior.state(), inferior.auxiliaryVector());
    }

    private Optional<Path> fileAt(long address) {
        return inferior.state().mappingAt(address).flatMap(sysroot::extract);
    }

    private String nameOf(Path file) {
        return "/" + sysroot.root().relativize(file);
    }

    public Optional<String> executable() {
        String recorded = inferior.timeline().executable();
        return fileAt(program().auxiliary(LoadedProgram.AT_PHDR))
                .or(() -> inferior.state().mappings().stream()
                        .filter(mapping -> mapping.name().equals(recorded))
                        .findFirst()
                        .flatMap(sysroot::extract))
                .map(this::nameOf);
    }

    public Libraries libraries() {
        List<LinkMap> maps = program().linkMaps();
        List<Library> others = maps.stream()
                .skip(1)
                .flatMap(map -> fileAt(map.dynamic()).stream()
                        .map(file ->
                                new Library(nameOf(file), map.address(), map.bias(), map.dynamic(), map.namespace())))
                .toList();
        return new Libraries(maps.isEmpty() ? 0 : maps.get(0).address(), others);
    }

    /** The copy that has this name, and never a file outside the sysroot. */
    public Optional<Path> find(String name) {
        return name.matches("[\\w./@+-]+")
                ? Optional.of(Path.of(sysroot.root().toString(), name).normalize())
                        .filter(file -> file.startsWith(sysroot.root().normalize()) && Files.isRegularFile(file))
                : Optional.empty();
    }

    /** In the form of /proc/PID/maps. */
    public String mapsText() {
        return inferior.mappings().stream()
                .map(mapping -> String.format(
                        "%x-%x %c%c%c%c %08x 00:00 %d %s\n",
                        mapping.start(),
                        mapping.end(),
                        (mapping.protection() & Kernel.PROT_READ) != 0 ? 'r' : '-',
                        mapping.isWritable() ? 'w' : '-',
                        mapping.isExecutable() ? 'x' : '-',
                        mapping.kind() == Mapping.Kind.SHARED ? 's' : 'p',
                        mapping.offset(),
                        mapping.backing() & Integer.MAX_VALUE,
                        SafeText.escape(mapping.name())))
                .collect(Collectors.joining());
    }
}
