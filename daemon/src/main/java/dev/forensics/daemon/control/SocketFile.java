package dev.forensics.daemon.control;

import dev.forensics.daemon.config.DefaultPaths;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;

/** The control socket's place in the file system. */
public final class SocketFile {
    private static final int TYPE_BITS = 0xf000;
    private static final int SOCKET_TYPE = 0xc000;

    private SocketFile() {}

    /** Makes its directory, and removes the socket of a daemon that has died. */
    public static void prepare(Path socket) {
        try {
            Path directory = Objects.requireNonNullElse(socket.getParent(), socket);
            createReachable(directory);
            if (directory.equals(DefaultPaths.directoryInTmp()) && !isOurs(directory)) {
                throw new ForensicsException(
                        directory + " is not this user's own directory. Remove it, or set XDG_RUNTIME_DIR.");
            }
            if (Files.exists(socket, LinkOption.NOFOLLOW_LINKS)) {
                if (((int) Files.getAttribute(socket, "unix:mode", LinkOption.NOFOLLOW_LINKS) & TYPE_BITS)
                        != SOCKET_TYPE) {
                    throw new ForensicsException(socket + " exists and is not a socket. Set `socket` to another path.");
                } else if (answers(socket)) {
                    throw new ForensicsException(
                            "another daemon is listening on " + socket + ". Stop it, or set `socket` to another path.");
                }
                Files.delete(socket);
            }
            if (!Files.isWritable(directory)) {
                throw new AccessDeniedException(directory.toString());
            }
        } catch (IOException e) {
            throw new ForensicsException(
                    "cannot create " + socket + ": " + Failures.reason(e) + ". Set `socket` to another path.", e);
        }
    }

    private static void createReachable(Path directory) throws IOException {
        Path parent = directory.getParent();
        if (parent != null && !Files.exists(directory)) {
            createReachable(parent);
            Files.createDirectory(directory);
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        }
    }

    private static boolean isOurs(Path directory) throws IOException {
        String mode =
                PosixFilePermissions.toString(Files.getPosixFilePermissions(directory, LinkOption.NOFOLLOW_LINKS));
        return Files.getAttribute(directory, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                        .equals(Posix.UID)
                && mode.matches("....-..-.");
    }

    private static boolean answers(Path socket) {
        try (SocketChannel connection = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            return connection.isConnected();
        } catch (IOException nobodyListens) {
            return false;
        }
    }

    /** Anyone may connect, since each request is authorised by the peer's credentials. */
    static void openToAll(Path socket) throws IOException {
        Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-rw-rw-"));
    }
}
