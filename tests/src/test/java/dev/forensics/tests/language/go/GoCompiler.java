package dev.forensics.tests.language.go;

import dev.forensics.tests.language.LanguageSetup;
import java.util.List;
import java.util.stream.Stream;

/** The commands that build with one version of Go. */
record GoCompiler(String go) {
    static List<GoCompiler> all() {
        return LanguageSetup.runtimes("go", "go-nocgo=1.21", "go-nocgo=1.22", "go-nocgo=1.25", "go-nocgo").stream()
                .map(GoCompiler::new)
                .toList();
    }

    List<String> plain() {
        return build("CGO_ENABLED=0");
    }

    List<String> stripped() {
        return build("CGO_ENABLED=0", "-ldflags=-s -w");
    }

    /** Position-independent in the full form, for which the standard library has to be compiled again. */
    List<String> withC() {
        return build("CGO_ENABLED=1", "-buildmode=" + (LanguageSetup.IS_FULL ? "pie" : "exe"));
    }

    private List<String> build(String setting, String... flags) {
        return Stream.concat(Stream.of("env", "CC=gcc", setting, go, "build"), Stream.of(flags))
                .toList();
    }
}
