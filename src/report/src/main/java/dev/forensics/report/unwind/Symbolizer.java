package dev.forensics.report.unwind;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.forensics.debug.corefile.CoreFile;
import dev.forensics.debug.events.Quoting;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.FunctionRange;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.dataflow.CallerFrame;
import dev.forensics.x86.dataflow.ValueLocation;
import dev.forensics.x86.formats.CoreRegisters;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stacks and names, from gdb. It gets the incident's own ELF files once, under numbers for names, and for each stack a
 * small core that holds only one thread's registers and stack.
 */
public final class Symbolizer implements AutoCloseable {
    private static final int STACK_BYTES = 1 << 20;

    static final String CORE = "stack.core";

    /** An ELF file in memory. {@code bias} is how far it was moved from the addresses that it gives. */
    private record Module(Mapping code, ElfImage image, long bias) {}

    private final IncidentFile incident;
    private final Path directory;
    private @Nullable BatchGdb gdb;
    private @Nullable String whyNoGdb;
    private final Map<Long, Optional<ElfImage>> images = new HashMap<>();
    private List<Mapping> code = List.of();
    private List<Module> modules = List.of();

    public Symbolizer(IncidentFile incident, Path directory, List<Path> debugDirectories) {
        this.incident = incident;
        this.directory = directory;
        try {
            gdb = BatchGdb.start(directory, debugDirectories);
        } catch (ForensicsException e) {
            whyNoGdb = e.getMessage();
        }
    }

    private Symbolizer(IncidentFile incident, Path directory) {
        this.incident = incident;
        this.directory = directory;
        whyNoGdb = "gdb was not asked for";
    }

    /** It knows only what the ELF files' own tables say. */
    public static Symbolizer withoutGdb(IncidentFile incident, Path directory) {
        return new Symbolizer(incident, directory);
    }

    /** Fails, and says what to install, unless a gdb with Python starts. It leaves files in the directory. */
    public static void requireUnwinder(Path directory) {
        BatchGdb.start(directory, List.of()).close();
    }

    public Optional<String> missingUnwinder() {
        return Optional.ofNullable(whyNoGdb);
    }

    /** About debuginfod's servers. */
    public List<String> warnings() {
        return ask("has_given_up", "").asBoolean()
                ? List.of("a server in DEBUGINFOD_URLS did not answer in time, so some symbols may be missing")
                : List.of();
    }

    /** A copy from debuginfod of a frame's source file, if its module is mapped now. */
    public Optional<Path> source(StackFrame frame) {
        return modules.stream()
                .filter(module -> frame.file() != null && module.code.name().equals(frame.module()))
                .findFirst()
                .map(module -> ask("source", Arrays.asList(nameOf(module.code.backing()), frame.file()))
                        .textValue())
                .map(Path::of);
    }

    JsonNode ask(String question, Object argument) {
        return gdb == null ? MissingNode.getInstance() : gdb.ask(question, argument);
    }

    /** Must come before any question about another moment. */
    public void use(List<Mapping> mappings) {
        List<Mapping> present = mappings.stream()
                .filter(mapping -> mapping.kind() == Mapping.Kind.FILE && mapping.isExecutable())
                .toList();
        if (!present.equals(code)) {
            code = present;
            modules = present.stream()
                    .flatMap(mapping -> moduleOf(mapping).stream())
                    .toList();
            ask(
                    "modules",
                    modules.stream()
                            .map(module -> List.of(nameOf(module.code.backing()), module.bias))
                            .toList());
        }
    }

    private static String nameOf(long file) {
        return "file-" + Long.toUnsignedString(file);
    }

    /** Of a stored file. Empty if that is not ELF. */
    public Optional<ElfImage> image(long file) {
        return images.computeIfAbsent(file, this::extract);
    }

    private Optional<Module> moduleOf(Mapping mapping) {
        return image(mapping.backing())
                .flatMap(image -> image.segments().stream()
                        .filter(segment -> segment.executable()
                                && segment.fileOffset() < mapping.offset() + mapping.length()
                                && mapping.offset() < segment.fileEnd())
                        .findFirst()
                        .map(segment -> new Module(
                                mapping,
                                image,
                                mapping.start() - mapping.offset() + segment.fileOffset() - segment.address())));
    }

    private Optional<ElfImage> extract(long file) {
        if (!incident.fileIds().contains(file) || incident.file(file).size() > Integer.MAX_VALUE) {
            return Optional.empty();
        }
        Path copy = directory.resolve(nameOf(file));
        incident.file(file).copyTo(copy);
        try (FileChannel channel = FileChannel.open(copy)) {
            return ElfImage.parse(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** {@code stackPointers} say which stacks the thread may be on: there are several when a handler has its own. */
    public List<StackFrame> stack(
            ThreadImage thread, List<Mapping> mappings, Collection<Long> stackPointers, CoreFile.Memory memory) {
        writeCore(thread, mappings, stackPointers, memory);
        List<StackFrame> frames = new ArrayList<>();
        for (JsonNode frame : ask("stack", CORE)) {
            frames.add(frameOf(Long.parseUnsignedLong(frame.path("pc").asText(), 16), frame));
        }
        return frames.isEmpty() ? List.of(frameOf(thread.registers().pc(), MissingNode.getInstance())) : frames;
    }

    /** The frame with that pc, after those that were inlined at the instruction. Empty without gdb. */
    public List<StackFrame> framesAt(long pc, long instruction) {
        List<StackFrame> frames = new ArrayList<>();
        ask("frames_at", Long.toHexString(instruction)).forEach(frame -> frames.add(frameOf(pc, frame)));
        return frames;
    }

    public List<CallerFrame> callers(ThreadImage thread, List<Mapping> mappings, CoreFile.Memory memory) {
        writeCore(thread, mappings, List.of(thread.registers().stackPointer()), memory);
        List<CallerFrame> callers = new ArrayList<>();
        for (JsonNode frame : ask("callers", List.of(CORE, CallerFrame.NAMES))) {
            Map<String, Long> registers = new HashMap<>();
            CallerFrame.NAMES.stream()
                    .filter(frame::has)
                    .forEach(name -> registers.put(
                            name, Long.parseUnsignedLong(frame.path(name).asText(), 16)));
            callers.add(new CallerFrame(registers));
        }
        return callers;
    }

    void writeCore(ThreadImage thread, List<Mapping> mappings, Collection<Long> stackPointers, CoreFile.Memory memory) {
        List<Mapping> stacks = new ArrayList<>();
        for (long pointer : new TreeSet<>(stackPointers)) {
            long covered = stacks.isEmpty() ? 0 : stacks.get(stacks.size() - 1).end();
            long start = Math.max(covered, (pointer - CallingConvention.RED_ZONE_BYTES) & -Kernel.PAGE_BYTES);
            // After an overflow the pointer lies just below its stack.
            mappings.stream()
                    .filter(mapping -> mapping.isWritable()
                            && mapping.end() > Math.max(start, pointer)
                            && mapping.start() < start + STACK_BYTES)
                    .findFirst()
                    .ifPresent(mapping -> stacks.add(Mapping.anonymous(
                            Math.max(start, mapping.start()),
                            Math.min(mapping.end(), start + STACK_BYTES),
                            mapping.protection())));
        }
        Path core = directory.resolve(CORE);
        try {
            Files.deleteIfExists(core);
            try (FileChannel out = FileChannel.open(core, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
                new CoreFile(
                                thread.tid(),
                                List.of(),
                                0,
                                List.of(thread.withName("")),
                                stacks,
                                List.of(),
                                new CoreRegisters(feature -> false))
                        .write(out, memory);
            }
        } catch (IOException e) {
            throw new ForensicsException(
                    "cannot write to " + directory + ": " + e.getMessage() + "; set TMPDIR to another place", e);
        }
    }

    private Optional<Module> moduleAt(long pc) {
        return modules.stream().filter(module -> module.code.contains(pc)).findFirst();
    }

    public Optional<ValueLocation.InMemory> functionAround(long pc) {
        return moduleAt(pc).flatMap(module -> {
            long fileStart = module.code.start() - module.code.offset();
            Optional<FunctionRange> range = module.image.functionAt(pc - fileStart);
            return range.map(found ->
                    new ValueLocation.InMemory(fileStart + found.start(), (int) (found.end() - found.start())));
        });
    }

    private StackFrame frameOf(long pc, JsonNode frame) {
        Optional<Module> module = moduleAt(pc);
        String file = frame.path("file").textValue();
        return new StackFrame(
                Quoting.hex(pc),
                frame.path("function").textValue(),
                file,
                file == null ? null : frame.path("line").asInt(),
                module.map(found -> found.code.name()).orElse(null),
                module.map(found -> Quoting.hex(pc - found.bias)).orElse(null),
                frame.path("signal").asBoolean());
    }

    /** The entries of these functions in every file that defines one. */
    public Set<Long> functions(List<String> names) {
        Set<Long> entries = new HashSet<>();
        for (Module module : modules) {
            Map<String, Long> offsets = module.image.dynamicFunctions();
            names.stream()
                    .flatMap(name -> Stream.ofNullable(offsets.get(name)))
                    .map(offset -> module.code.start() + offset - module.code.offset())
                    .filter(module.code::contains)
                    .forEach(entries::add);
        }
        // A runtime or an allocator that is linked in is not exported.
        ask("functions", names).forEach(entry -> entries.add(Long.parseUnsignedLong(entry.asText(), 16)));
        return entries;
    }

    /** Of a variable, whose name must be a plain word. */
    public Optional<Long> addressOf(String name) {
        return Optional.ofNullable(ask("functions", List.of(name)).path(0).textValue())
                .map(address -> Long.parseUnsignedLong(address, 16));
    }

    /** Such as {@code sessions+48}, if the address lies in a variable. */
    public Optional<String> variableAt(long address) {
        return Optional.ofNullable(ask("symbol", Long.toHexString(address)).textValue());
    }

    public Optional<String> demangleType(String mangled) {
        return mangled.matches("\\w+")
                ? Optional.ofNullable(ask("type_name", mangled).textValue())
                : Optional.empty();
    }

    @Override
    public void close() {
        if (gdb != null) {
            gdb.close();
        }
    }
}
