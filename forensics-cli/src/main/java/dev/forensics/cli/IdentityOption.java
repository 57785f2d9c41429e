package dev.forensics.cli;

import dev.forensics.cli.output.Words;
import dev.forensics.store.age.Identities;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --identity}, for every command that reads an incident. */
public final class IdentityOption {
    @Option(
            names = "--identity",
            paramLabel = "FILE",
            description = "Decrypt with this file from age-keygen. May be repeated. Default: $FORENSICS_IDENTITY.")
    List<Path> files = new ArrayList<>();

    private @Nullable Identities keys;

    boolean isSet() {
        return !files.isEmpty();
    }

    Identities keys() {
        if (keys == null) {
            String usual = System.getenv("FORENSICS_IDENTITY");
            keys = new Identities(isSet() || usual == null || usual.isEmpty() ? files : List.of(Path.of(usual)));
        }
        return keys;
    }

    /** For a command that is suggested to the user. Empty, or with a space in front. */
    String asArguments() {
        return files.stream()
                .map(file -> " --identity " + Words.quoted(file.toString()))
                .collect(Collectors.joining());
    }
}
