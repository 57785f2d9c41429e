package dev.forensics.tests.language;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.travel.Direction;
import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A source file of a compiled language, with the binaries that were built from it. */
public final class CompiledCases {
    private final Path source;
    private final Path directory;
    private final Map<List<String>, Path> binaries = new HashMap<>();

    public CompiledCases(String source, Path directory) {
        this.source = LanguageSetup.SOURCES.resolve(source);
        this.directory = directory;
    }

    /** The compiler is given {@code -o}, the binary and the source after its own words. */
    public Path build(List<String> compiler) {
        return binaries.computeIfAbsent(compiler, unused -> {
            Path binary = directory.resolve(source.getFileName().toString().replace('.', '-') + binaries.size());
            List<String> command = new ArrayList<>(compiler);
            command.addAll(List.of("-o", binary.toString(), source.toString()));
            Native.Result result = Native.run(directory, command);
            assertThat(result.status()).as(result.output()).isZero();
            return binary;
        });
    }

    public LanguageRun exact(List<String> compiler, String... arguments) throws IOException {
        return LanguageRun.exact(Files.createTempDirectory(directory, "run"), command(compiler, arguments));
    }

    public LanguageRun observed(List<String> compiler, String... arguments) throws IOException {
        return LanguageRun.observed(Files.createTempDirectory(directory, "run"), command(compiler, arguments));
    }

    public List<String> command(List<String> compiler, String... arguments) {
        List<String> command = new ArrayList<>(List.of(build(compiler).toString()));
        command.addAll(List.of(arguments));
        return command;
    }

    /** How a frame of that function is described at the line whose comment is the mark. */
    public String place(String function, String mark) throws IOException {
        return function + " (" + source.getFileName() + ":" + LanguageSetup.lineOf(source, "// " + mark) + ")";
    }

    public static Failure failureOf(LanguageRun run) {
        return Objects.requireNonNull(run.report().failure(), run.stderr());
    }

    public static Map<String, String> locals(StackFrame frame) {
        return Objects.requireNonNull(frame.locals(), frame.describe()).stream()
                .collect(Collectors.toMap(StackFrame.Local::name, StackFrame.Local::value));
    }

    /** Something of each new failure, in the order of their throws. */
    public static <T> List<T> ofEachThrow(LanguageRun run, Function<Failure, T> part) {
        List<T> parts = new ArrayList<>();
        run.inspect(inspection -> {
            // The libraries that hold the throw's site are not there at the start.
            inspection.timeline().seekEnd();
            for (Optional<ProcessLanguages.Sighting> each;
                    (each = inspection.nextThrow(Direction.BACKWARD, RuntimeReader.Detail.PLACES)).isPresent(); ) {
                each.filter(sighting -> !sighting.thrown().isRethrow())
                        .ifPresent(sighting -> parts.add(0, part.apply(sighting.failure())));
            }
            assertThat(inspection.languages().warnings()).isEmpty();
        });
        return parts;
    }
}
