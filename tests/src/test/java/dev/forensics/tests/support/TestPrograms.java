package dev.forensics.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The C programs under tests/programs. Comments at the top of each say how to build it and how it ends. */
public final class TestPrograms {
    public static final Path HOME =
            Path.of(System.getProperty("forensics.home")).toAbsolutePath();
    public static final Path SOURCES = HOME.resolve("tests/programs");
    private static final Path BUILT = HOME.resolve("tests/target/programs");
    private static final List<String> NOT_BEHAVIOURS = List.of("libraries", "random", "racing", "rare", "fixtures");

    private TestPrograms() {}

    /** Such as "signals/nested.c". */
    public static List<String> behaviours() throws IOException {
        try (Stream<Path> files = Files.walk(SOURCES, 2)) {
            return files.map(SOURCES::relativize)
                    .filter(file -> file.getNameCount() == 2
                            && !NOT_BEHAVIOURS.contains(file.getName(0).toString()))
                    .map(Path::toString)
                    .filter(name -> name.endsWith(".c") || name.endsWith(".cpp"))
                    .sorted()
                    .toList();
        }
    }

    /** The words after each "// key" at the top of a program. */
    public static List<List<String>> directives(String program, String key) {
        try {
            return Files.readAllLines(SOURCES.resolve(program)).stream()
                    .takeWhile(line -> line.startsWith("//"))
                    .filter(line -> line.startsWith("// " + key))
                    .map(line -> List.of(line.substring(key.length() + 3).trim().split(" +")))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Path build(String program) throws IOException {
        return compile(SOURCES.resolve(program), outputOf(program, ""), flagsOf(program));
    }

    /** The program linked with one more object, under a name of its own. */
    public static Path buildVariant(String program, String variant, Path object, String... moreFlags)
            throws IOException {
        Path output = outputOf(program, "-" + variant);
        if (output.toFile().lastModified() <= object.toFile().lastModified()) {
            Files.deleteIfExists(output);
        }
        List<String> flags = new ArrayList<>(List.of(object.toString()));
        flags.addAll(flagsOf(program));
        flags.addAll(List.of(moreFlags));
        return compile(SOURCES.resolve(program), output, flags);
    }

    private static Path outputOf(String program, String suffix) {
        return BUILT.resolve(program.replaceAll("\\.c(pp)?$", suffix));
    }

    private static List<String> flagsOf(String program) {
        return directives(program, "flags:").stream().flatMap(List::stream).toList();
    }

    /** Puts the libraries that a program loads into its working directory. */
    public static void provideLibraries(String program, Path directory) throws IOException {
        for (List<String> words : directives(program, "library:")) {
            List<String> flags = new ArrayList<>(List.of("-shared", "-fPIC"));
            flags.addAll(words.subList(3, words.size()));
            Path built = compile(
                    SOURCES.resolve("libraries").resolve(words.get(2)),
                    BUILT.resolve(program + "-" + words.get(0)),
                    flags);
            Files.copy(built, directory.resolve(words.get(0)));
        }
    }

    private static Path compile(Path source, Path output, List<String> flags) throws IOException {
        if (isUpToDate(output, source)) {
            return output;
        }
        Files.createDirectories(output.getParent());
        List<String> command = new ArrayList<>(List.of(source.toString().endsWith(".cpp") ? "g++" : "gcc"));
        command.addAll(List.of("-O1", "-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-I", SOURCES.toString()));
        // Another test's JVM may be building or running the same program.
        Path partial = output.resolveSibling(
                output.getFileName() + "." + ProcessHandle.current().pid());
        command.addAll(List.of(source.toString(), "-o", partial.toString()));
        command.addAll(flags);
        Native.Result result = Native.run(output.getParent(), command);
        assertThat(result.status()).as(result.output()).isZero();
        if (isUpToDate(output, source)) {
            // Replacing it would delete the file of a program that has just started.
            Files.delete(partial);
            return output;
        }
        return Files.move(partial, output, StandardCopyOption.ATOMIC_MOVE);
    }

    private static boolean isUpToDate(Path output, Path source) throws IOException {
        return Files.exists(output) && Files.getLastModifiedTime(output).toMillis() > newestInput(source);
    }

    private static long newestInput(Path source) throws IOException {
        try (Stream<Path> siblings = Files.list(source.getParent())) {
            return Stream.concat(
                            Stream.of(source, SOURCES.resolve("check.h"), SOURCES.resolve("dice.h")),
                            siblings.filter(file -> file.toString().endsWith(".h")))
                    .mapToLong(file -> file.toFile().lastModified())
                    .max()
                    .orElseThrow();
        }
    }
}
