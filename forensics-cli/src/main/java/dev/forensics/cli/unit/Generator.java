package dev.forensics.cli.unit;

import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Objects;

/** The script that systemd runs at each boot and reload. It starts no JVM unless a unit has changed. */
record Generator(Path root, Path command, Path launcher) {
    Path file() {
        return root.resolve("etc/systemd/system-generators/forensics-drop-ins");
    }

    /** One byte a character. */
    String text() throws IOException {
        try (InputStream script = Objects.requireNonNull(Generator.class.getResourceAsStream("generator.sh"))) {
            return UnitSettings.asBytes(new String(script.readAllBytes(), StandardCharsets.UTF_8)
                    .replace("'@COMMAND@'", Words.quoted(command.toString()))
                    .replace("'@LAUNCHER@'", Words.quoted(launcher.toString()))
                    .replace("@DROP_IN@", DropIn.FILE_NAME)
                    .replace("@DIRECTORIES@", String.join(" ", UnitFiles.DIRECTORIES)));
        }
    }

    /** The script itself works it out, so that the two cannot differ. */
    String checksum(String sources) throws IOException {
        Process script = new ProcessBuilder("/bin/sh", "-c", text(), file().toString(), "--checksum", sources)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (InputStream output = script.getInputStream()) {
            String checksum = new String(output.readAllBytes(), StandardCharsets.US_ASCII).strip();
            if (!checksum.matches("\\p{XDigit}{64}")) {
                throw new ForensicsException("cannot take a checksum of the unit's files; install sha256sum");
            }
            return checksum;
        }
    }
}
