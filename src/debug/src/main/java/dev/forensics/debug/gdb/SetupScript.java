package dev.forensics.debug.gdb;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.SafeText;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.glibc.GlibcSignals;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** The gdb commands that connect to a server. Nothing in them comes from the incident. */
public final class SetupScript {
    private static final String SETTINGS = """
            set auto-load off
            set remotetimeout unlimited
            set unwindonsignal on
            # Otherwise gdb warns, on each way back from a crash, that it cannot deliver the signal.
            handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT nopass
            # The thread library's own.
            handle %s nostop noprint
            """;

    private SetupScript() {}

    /** The debug directories are searched by build id, before the usual one. */
    public static String text(String address, Path sysroot, List<Path> debugDirectories) {
        StringBuilder script = new StringBuilder(SETTINGS.replace(
                "%s", GlibcSignals.RESERVED.stream().map(Signals::name).collect(Collectors.joining(" "))));
        script.append("set sysroot ").append(oneLine(sysroot.toString())).append('\n');
        if (!debugDirectories.isEmpty()) {
            String directories =
                    debugDirectories.stream().map(SetupScript::listEntry).collect(Collectors.joining(":"));
            script.append("set debug-file-directory ").append(directories).append(":/usr/lib/debug\n");
        }
        // A gdb without Python stops at the word python, so that comes last.
        if (!System.getenv().getOrDefault("DEBUGINFOD_URLS", "").isBlank()) {
            // gdb would ask, and in a script takes no for the answer.
            script.append("set debuginfod enabled on\n");
        }
        return script + "target remote " + oneLine(address) + "\npython\n" + python() + "end\n";
    }

    private static String listEntry(Path directory) {
        String path = oneLine(directory.toAbsolutePath().toString());
        if (path.contains(":")) {
            throw new ForensicsException(
                    "gdb cannot search " + path + ", which has a colon; link to it from another name");
        }
        return path;
    }

    private static String oneLine(String path) {
        if (!SafeText.escape(path).equals(path) || path.endsWith("\\")) {
            throw new ForensicsException("gdb cannot be given the path " + path + "; use one with plain characters");
        }
        return path;
    }

    private static String python() {
        try (InputStream source = Objects.requireNonNull(SetupScript.class.getResourceAsStream("setup.py"))) {
            return new String(source.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
