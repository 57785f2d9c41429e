package dev.forensics.cli.recording;

import dev.forensics.cli.files.Scratch;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.store.Ring;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The temporary home of a ring. A recorder that is killed cannot remove its own, so the next one does. */
public final class RingScratch {
    private static final Pattern NAME = Pattern.compile("forensics-ring-(\\d{1,9})-\\d+");

    private RingScratch() {}

    public static Scratch create() {
        Scratch scratch = Scratch.create("ring-" + ProcessHandle.current().pid());
        try (DirectoryStream<Path> siblings =
                Files.newDirectoryStream(Objects.requireNonNull(scratch.path().getParent()), "forensics-ring-*")) {
            for (Path sibling : siblings) {
                deleteIfAbandoned(sibling, scratch.path());
            }
        } catch (IOException ignored) {
            // A temporary directory need not be listable.
        }
        return scratch;
    }

    public static Path ringIn(Path scratch) {
        return scratch.resolve("ring");
    }

    private static void deleteIfAbandoned(Path directory, Path own) {
        Matcher name = NAME.matcher(String.valueOf(directory.getFileName()));
        try {
            if (name.matches()
                    && ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()
                    && Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)
                    && Files.getOwner(directory, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(own))) {
                Ring.delete(ringIn(directory));
                Files.delete(directory);
            }
        } catch (IOException | ForensicsException ignored) {
            // The ring's lock shows that its recorder is alive, in another pid namespace.
        }
    }
}
