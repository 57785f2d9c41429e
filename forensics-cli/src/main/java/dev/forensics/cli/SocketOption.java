package dev.forensics.cli;

import dev.forensics.cli.client.Daemon;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --socket}, for every command that may talk to the daemon. */
public final class SocketOption {
    @Option(
            names = "--socket",
            paramLabel = "PATH",
            description = "The daemon's control socket. Default: FORENSICS_SOCKET, else your own daemon's,"
                    + " else the system's.")
    @Nullable
    Path socket;

    public Daemon daemon() {
        return new Daemon(socket == null ? Daemon.defaultSocket() : socket);
    }
}
