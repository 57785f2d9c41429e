package dev.forensics.tests.language.rust;

import dev.forensics.tests.language.LanguageSetup;
import java.util.List;
import java.util.stream.Stream;

/** The commands that build with one version of Rust. */
record RustCompiler(String rustc) {
    /** Debian's, and in the full form the first on PATH, which is a newer one where rustup is installed. */
    static List<RustCompiler> all() {
        return Stream.of("/usr/bin/rustc", "rustc")
                .limit(LanguageSetup.IS_FULL ? 2 : 1)
                .map(RustCompiler::new)
                .toList();
    }

    List<String> debug() {
        return build("-g");
    }

    List<String> optimised() {
        return build("-g", "-O", "-Csymbol-mangling-version=v0");
    }

    /** As cargo builds a release: with symbols and no debug data. */
    List<String> aborting() {
        return build("-O", "-Cstrip=debuginfo", "-Cpanic=abort");
    }

    List<String> strippedAndAborting() {
        return build("-O", "-Cstrip=symbols", "-Cpanic=abort");
    }

    private List<String> build(String... flags) {
        return Stream.concat(Stream.of(rustc, "--edition=2021"), Stream.of(flags))
                .toList();
    }
}
