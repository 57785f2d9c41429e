package dev.forensics.debug.gdb.transport;

import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jdk.net.ExtendedSocketOptions;

/** Where debuggers connect. The protocol has no authentication, so it is never reachable from another machine. */
public final class GdbListener implements AutoCloseable {
    private static final Pattern HOST_AND_PORT = Pattern.compile("(?:([^/]*):)?(\\d+)");
    private static final Pattern LOOPBACK = Pattern.compile("127(\\.(25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}|\\[::1]");
    private static final int HIGHEST_PORT = 65_535;
    private static final int LONGEST_SOCKET_PATH = 106;

    private final ServerSocketChannel channel;
    private final SocketAddress address;

    private GdbListener(ServerSocketChannel channel) throws IOException {
        this.channel = channel;
        this.address = channel.getLocalAddress();
    }

    /** A port, a loopback address with a port, or else the path of a Unix socket. No name is looked up. */
    public static SocketAddress parse(String text) {
        Matcher network = HOST_AND_PORT.matcher(text);
        if (!network.matches()) {
            return socketAt(text);
        }
        String host = Objects.requireNonNullElse(network.group(1), "").replaceFirst("^(localhost)?$", "127.0.0.1");
        if (!LOOPBACK.matcher(host).matches()) {
            throw new ForensicsException(
                    "will not listen on " + host
                            + ", because whoever connects can read the whole recording; use 127.0.0.1, and ssh -L from another machine");
        }
        String port = network.group(2);
        if (port.length() > 5 || Integer.parseInt(port) > HIGHEST_PORT) {
            throw new ForensicsException("there is no port " + port + "; use one up to 65535, or 0 for any");
        }
        return new InetSocketAddress(host, Integer.parseInt(port));
    }

    private static SocketAddress socketAt(String text) {
        Path path = Path.of(text).toAbsolutePath();
        // gdb takes a name with a colon for a host's.
        if (text.isEmpty() || path.toString().contains(":")) {
            throw new ForensicsException(
                    "cannot listen on '" + text + "'; give a port, 127.0.0.1:PORT, or a path without a colon");
        }
        if (path.toString().getBytes(StandardCharsets.UTF_8).length > LONGEST_SOCKET_PATH) {
            throw new ForensicsException(path + " is too long for a Unix socket; use a directory with a shorter path");
        }
        if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            throw new ForensicsException(path + " exists; delete it, or listen on another path");
        }
        return UnixDomainSocketAddress.of(path);
    }

    public static GdbListener open(SocketAddress address) throws IOException {
        StandardProtocolFamily family = StandardProtocolFamily.UNIX;
        if (address instanceof InetSocketAddress network) {
            family = network.getAddress() instanceof Inet6Address
                    ? StandardProtocolFamily.INET6
                    : StandardProtocolFamily.INET;
        }
        ServerSocketChannel channel = ServerSocketChannel.open(family);
        try {
            channel.bind(address);
            if (address instanceof UnixDomainSocketAddress socket) {
                socket.getPath().toFile().deleteOnExit();
                Files.setPosixFilePermissions(socket.getPath(), PosixFilePermissions.fromString("rw-------"));
            }
            return new GdbListener(channel);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** As gdb's {@code target remote} takes it. */
    public String name() {
        if (address instanceof InetSocketAddress network) {
            String host = network.getAddress() instanceof Inet6Address
                    ? "[::1]"
                    : network.getAddress().getHostAddress();
            return host + ":" + network.getPort();
        }
        return socketPath().orElseThrow().toString();
    }

    public Optional<Path> socketPath() {
        return address instanceof UnixDomainSocketAddress socket ? Optional.of(socket.getPath()) : Optional.empty();
    }

    /** Empty once this is closed, which any thread may do. */
    public Optional<SocketChannel> accept() throws IOException {
        try {
            while (true) {
                SocketChannel peer = channel.accept();
                if (socketPath().isEmpty()) {
                    return Optional.of(peer.setOption(StandardSocketOptions.TCP_NODELAY, true));
                } else if (isOwner(peer)) {
                    return Optional.of(peer);
                }
                peer.close();
            }
        } catch (ClosedChannelException e) {
            return Optional.empty();
        }
    }

    /** Another user may have connected before the socket's mode was set. */
    private static boolean isOwner(SocketChannel peer) throws IOException {
        return peer.getOption(ExtendedSocketOptions.SO_PEERCRED).user().equals(Files.getOwner(Path.of("/proc/self")));
    }

    @Override
    public synchronized void close() {
        try {
            if (channel.isOpen() && address instanceof UnixDomainSocketAddress socket) {
                Files.deleteIfExists(socket.getPath());
            }
            channel.close();
        } catch (IOException e) {
            throw new ForensicsException("could not remove " + name() + "; delete it by hand", e);
        }
    }
}
