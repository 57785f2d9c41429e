package dev.forensics.tests.language;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What differs between the short form of the languages' tests and the full one of {@code bin/test-languages}. */
public final class LanguageSetup {
    public static final boolean IS_FULL = Boolean.getBoolean("forensics.languages.full");

    /** It has a folder of programs for each language. */
    public static final Path SOURCES = TestPrograms.HOME.resolve("tests/languages");

    /** At how many random moments stacks are compared. */
    public static final int MOMENTS = Integer.getInteger("forensics.languages.moments", IS_FULL ? 200 : 20);

    public static final long SEED = Long.getLong("forensics.seed", 1);

    private static final Path INSTALLED = Path.of(System.getProperty(
            "forensics.languages.runtimes",
            TestPrograms.HOME.resolve("target/runtimes").toString()));

    private LanguageSetup() {}

    /** The machine's own program, and in the full form that of each conda-forge package, such as {@code python=3.13}. */
    public static List<String> runtimes(String program, String... packages) {
        String name = program.substring(program.lastIndexOf('/') + 1);
        return Stream.concat(
                        Stream.of(program),
                        Stream.of(packages).filter(each -> IS_FULL).map(each -> install(each) + "/bin/" + name))
                .toList();
    }

    /** The folder of conda-forge's packages, which are separated by spaces. It is kept for the next run. */
    public static synchronized Path install(String packages) {
        Path prefix = INSTALLED.resolve(packages.replaceAll("[= ]", "-"));
        if (!Files.isDirectory(prefix.resolve("bin"))) {
            List<String> command = new ArrayList<>(
                    List.of("micromamba", "create", "-qy", "-c", "conda-forge", "-p", prefix.toString()));
            command.addAll(List.of(packages.split(" ", -1)));
            Native.Result result = Native.run(TestPrograms.HOME, command);
            assertThat(result.status()).as(result.output()).isZero();
        }
        return prefix;
    }

    /** The number of the one line that ends with this text. */
    public static int lineOf(Path source, String ending) throws IOException {
        List<String> lines = Files.readAllLines(source);
        int[] marked = IntStream.rangeClosed(1, lines.size())
                .filter(number -> lines.get(number - 1).endsWith(ending))
                .toArray();
        assertThat(marked).as("lines that end with %s", ending).hasSize(1);
        return marked[0];
    }
}
