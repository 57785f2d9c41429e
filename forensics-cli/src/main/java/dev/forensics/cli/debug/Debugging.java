package dev.forensics.cli.debug;

import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.Progress;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.debug.gdb.GdbServer;
import dev.forensics.debug.gdb.SetupScript;
import dev.forensics.debug.gdb.inferior.MonitorCommands;
import dev.forensics.debug.gdb.transport.GdbListener;
import dev.forensics.debug.sysroot.Sysroot;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;

/** Serves one process of an incident to a gdb that it starts, or to whichever debugger connects. */
public final class Debugging {
    private Debugging() {}

    /** A pid of zero means the process that crashed, else the oldest that still ran. Returns the exit status. */
    public static int run(IncidentFile file, int pid, DebugOptions options, List<String> gdbArguments)
            throws IOException {
        String moment = Objects.requireNonNullElse(options.at, "start");
        Path scratch = Scratch.untilExit("gdb").path();
        SocketAddress address = GdbListener.parse(Objects.requireNonNullElse(
                options.listen, scratch.resolve("socket").toString()));
        Sysroot sysroot = new Sysroot(file, Scratch.untilExit("files").path());
        try (Timeline timeline = Timeline.open(file, pid)) {
            LanguageCommands commands = new LanguageCommands(file, timeline, scratch);
            List<String> remarks;
            try (Progress progress = new Progress(true)) {
                progress.show("replaying");
                remarks = MonitorCommands.seek(timeline, moment, commands);
            }
            remarks.forEach(Terminal::say);
            try (GdbListener listener = listen(address)) {
                // Beside a socket, it has a name that an IDE's configuration can hold.
                Path script = listener.socketPath()
                        .map(socket -> Path.of(socket + ".gdb"))
                        .orElse(scratch.resolve("setup.gdb"));
                writeUntilExit(script, SetupScript.text(listener.name(), sysroot.root(), options.debugDirectories));
                GdbServer server = new GdbServer(timeline, sysroot, commands, Terminal::warn);
                if (options.listen != null) {
                    Terminal.say("listening on " + listener.name() + "; connect with: gdb -x "
                            + Words.quoted(script.toString()));
                    server.serve(listener);
                    return 0;
                }
                try (GdbProcess gdb = GdbProcess.start(script, gdbArguments)) {
                    gdb.onExit(listener::close);
                    server.serve(listener);
                    return gdb.awaitExit();
                }
            }
        }
    }

    private static GdbListener listen(SocketAddress address) {
        try {
            return GdbListener.open(address);
        } catch (IOException e) {
            throw new ForensicsException(
                    "cannot listen on " + address.toString().replaceFirst("^/(?=[\\d\\[].*:)", "") + ": "
                            + Words.reason(e) + "; choose another address",
                    e);
        }
    }

    private static void writeUntilExit(Path script, String text) {
        try {
            Files.createFile(script, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
                    .toFile()
                    .deleteOnExit();
            Files.writeString(script, text);
        } catch (IOException e) {
            throw new ForensicsException(
                    "cannot create " + script + "; if it exists, delete it, or else listen on another path", e);
        }
    }
}
