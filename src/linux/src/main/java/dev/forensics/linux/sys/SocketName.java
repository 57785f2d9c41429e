package dev.forensics.linux.sys;

import dev.forensics.linux.sys.Kernel.Call;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Optional;

/** Socket addresses as people write them. */
public final class SocketName {
    private static final int UNIX = 1;
    private static final int IPV4 = 2;
    private static final int IPV6 = 10;
    private static final int SOCKET_LEVEL = 1;
    private static final int OPTION_TYPE = 3;
    private static final int STREAM = 1;
    private static final int ADDRESS_BYTES = 128;

    private SocketName() {}

    /** Such as {@code tcp 127.0.0.1:6379 <- 127.0.0.1:51234}. */
    public static Optional<String> of(Descriptor socket) {
        byte[] own = address(socket, Call.GETSOCKNAME);
        String peer = format(address(socket, Call.GETPEERNAME))
                .map(name -> " <- " + name)
                .orElse("");
        NativeBuffer option = NativeBuffer.arguments(8);
        option.bytes().putInt(4, Integer.BYTES);
        Kernel.call(
                Call.GETSOCKOPT, socket.number(), SOCKET_LEVEL, OPTION_TYPE, option.address(), option.address() + 4);
        String transport = option.bytes().getInt(0) == STREAM ? "tcp " : "udp ";
        return format(own).map(name -> (own[0] == UNIX ? "unix " : transport) + name + peer);
    }

    /** Whether it is a Unix socket whose peer has no name, as after socketpair, and so leads to no server. */
    public static boolean isHalfOfPair(Descriptor socket) {
        return Arrays.equals(address(socket, Call.GETPEERNAME), new byte[] {UNIX, 0});
    }

    private static byte[] address(Descriptor socket, Call call) {
        NativeBuffer buffer = NativeBuffer.arguments(ADDRESS_BYTES + Long.BYTES);
        buffer.bytes().putInt(ADDRESS_BYTES, ADDRESS_BYTES);
        long result = Kernel.call(call, socket.number(), buffer.address(), buffer.address() + ADDRESS_BYTES);
        return buffer.copy(
                0, result < 0 ? 0 : Math.min(ADDRESS_BYTES, buffer.bytes().getInt(ADDRESS_BYTES)));
    }

    /** Of a {@code struct sockaddr}. Empty for other families, and for a socket with no name. */
    public static Optional<String> format(byte[] address) {
        if (address.length > 2 && address[0] == UNIX) {
            String path = new String(address, 2, address.length - 2, StandardCharsets.UTF_8);
            return Optional.of(path.charAt(0) == 0 ? "@" + path.substring(1) : path.split("\0", -1)[0]);
        }
        boolean isIpv4 = address.length >= 8 && address[0] == IPV4;
        if (!isIpv4 && !(address.length >= 24 && address[0] == IPV6)) {
            return Optional.empty();
        }
        try {
            String host = InetAddress.getByAddress(
                            isIpv4 ? Arrays.copyOfRange(address, 4, 8) : Arrays.copyOfRange(address, 8, 24))
                    .getHostAddress();
            int port = ((address[2] & 0xff) << 8) | (address[3] & 0xff);
            return Optional.of((host.contains(":") ? "[" + host + "]" : host) + ":" + port);
        } catch (UnknownHostException wrongLength) {
            throw new IllegalStateException(wrongLength);
        }
    }
}
