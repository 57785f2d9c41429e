package dev.forensics.tests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What lets a reader find a class by its name, and learn what a package is for. */
class LayoutTest {
    private static final String PACKAGE_INFO = "package-info.java";

    private static List<Path> sources() throws IOException {
        try (Stream<Path> modules =
                Stream.concat(Files.list(TestPrograms.HOME), Files.list(TestPrograms.HOME.resolve("src")))) {
            List<Path> roots = modules.flatMap(
                            module -> Stream.of(module.resolve("src/main/java"), module.resolve("src/test/java")))
                    .filter(Files::isDirectory)
                    .toList();
            List<Path> sources = new ArrayList<>();
            for (Path root : roots) {
                try (Stream<Path> files = Files.walk(root)) {
                    files.filter(file -> file.toString().endsWith(".java")).forEach(sources::add);
                }
            }
            assertThat(sources).hasSizeGreaterThan(300);
            return sources;
        }
    }

    @Test
    void noClassNameIsUsedTwice() throws IOException {
        assertThat(sources().stream()
                        .map(file -> file.getFileName().toString())
                        .filter(name -> !name.equals(PACKAGE_INFO)))
                .doesNotHaveDuplicates();
    }

    @Test
    void everyPackageOfTheProductSaysWhatItIsFor() throws IOException {
        assertThat(sources().stream()
                        .filter(file -> file.toString().contains("/src/main/java/"))
                        .map(file -> file.resolveSibling(PACKAGE_INFO))
                        .distinct())
                .allSatisfy(info -> assertThat(info).exists());
    }
}
