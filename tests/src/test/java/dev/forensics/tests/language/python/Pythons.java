package dev.forensics.tests.language.python;

import dev.forensics.tests.language.LanguageSetup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The interpreters under test, and their programs. */
final class Pythons {
    static final String ALL = "dev.forensics.tests.language.python.Pythons#all";
    static final String SYSTEM = "/usr/bin/python3";
    static final Path SOURCES = LanguageSetup.SOURCES.resolve("python");

    private Pythons() {}

    static List<String> all() {
        return LanguageSetup.runtimes(SYSTEM, "python=3.11 flask", "python=3.12 flask", "python=3.13 flask");
    }

    static List<String> command(String python, String program, String argument) {
        return List.of(python, "-IB", SOURCES.resolve(program).toString(), argument);
    }

    /** As a stack shows the line that ends with this comment. */
    static String place(String function, String program, String comment) throws IOException {
        return function + " (" + program + ":" + LanguageSetup.lineOf(SOURCES.resolve(program), "# " + comment) + ")";
    }
}
