package dev.forensics.cli;

import dev.forensics.cli.client.DaemonClient;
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

    public DaemonClient daemon() {
        return new DaemonClient(socket == null ? DaemonClient.defaultSocket() : socket);
    }
}
