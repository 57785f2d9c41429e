package dev.forensics.cli.debug;

import dev.forensics.linux.ForensicsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code replay} that put a debugger in charge. */
public final class DebugOptions {
    @Option(names = "--gdb", description = "Open gdb on one process. It can run both ways.")
    boolean opensGdb;

    @Option(
            names = "--listen",
            paramLabel = "ADDRESS",
            description = "Wait for a debugger on this Unix socket or loopback port.")
    @Nullable
    String listen;

    @Option(
            names = "--at",
            paramLabel = "MOMENT",
            description = "Start debugging just before this event; or at a time such as 12.5s; or at checkpoint:N;"
                    + " or at a throw from 'exceptions'; or at the crash, with 'crash'.")
    @Nullable
    String at;

    @Option(
            names = "--debug-dir",
            paramLabel = "DIR",
            description = "Also look here for debug files, by build id. May be repeated.")
    List<Path> debugDirectories = new ArrayList<>();

    public boolean isDebugging() {
        return opensGdb || listen != null;
    }

    public void requireConsistent(List<String> gdbArguments) {
        if (!isDebugging() && (at != null || !debugDirectories.isEmpty())) {
            throw new ForensicsException("--at and --debug-dir are for a debugger; add --gdb or --listen");
        }
        if (!gdbArguments.isEmpty() && (!opensGdb || listen != null)) {
            throw new ForensicsException("'" + gdbArguments.get(0)
                    + "' is one argument too many; those for gdb need --gdb without --listen");
        }
        for (Path directory : debugDirectories) {
            if (!Files.isDirectory(directory)) {
                throw new ForensicsException(
                        directory + " is not a directory; give --debug-dir one that holds debug files");
            }
        }
    }
}
