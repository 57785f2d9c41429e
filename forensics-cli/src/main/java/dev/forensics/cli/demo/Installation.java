package dev.forensics.cli.demo;

import dev.forensics.cli.output.Words;
import dev.forensics.cli.recording.PathSearch;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The checkout or release that this JVM was started from. */
public record Installation(Path home) {
    public static Installation current() {
        String home = System.getProperty("forensics.home");
        if (home == null) {
            throw new ForensicsException(
                    "this command needs the other programs; start it through the forensics script");
        }
        return new Installation(Path.of(home));
    }

    public Path launcher() {
        return home.resolve(isCheckout() ? "src/agent/target/native" : "lib").resolve("forensics-launch");
    }

    public Path script(String name) {
        return home.resolve("bin").resolve(name);
    }

    Path demoProgram(String name) {
        return home.resolve(isCheckout() ? "target/demo" : "lib/demo").resolve(name);
    }

    public Path demoSources() {
        return home.resolve(isCheckout() ? "demo" : "lib/demo");
    }

    /** A release's demo was compiled elsewhere, so gdb has to be told where its source is. */
    public String gdbArguments() {
        return isCheckout()
                ? ""
                : " -- -d " + Words.quoted(home.resolve("lib/demo").toString());
    }

    /** The shortest way to start this same command from here. */
    public String commandAsTyped() throws IOException {
        Path script = script("forensics");
        Optional<Path> inPath = PathSearch.find("forensics");
        if (inPath.isPresent() && Files.isSameFile(inPath.get(), script)) {
            return "forensics";
        }
        Path here = Path.of("").toAbsolutePath();
        return Words.quoted((home.startsWith(here) ? here.relativize(script) : script).toString());
    }

    private boolean isCheckout() {
        return Files.exists(home.resolve("pom.xml"));
    }
}
