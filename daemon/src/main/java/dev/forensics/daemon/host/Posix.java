package dev.forensics.daemon.host;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Descriptor;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the daemon needs of its own process, and Java does not offer. */
public final class Posix {
    private static final int AF_UNIX = 1;
    private static final int SOCK_DGRAM = 2;
    private static final int MSG_DONTWAIT = 0x40;
    private static final int OTHERS_GET_NOTHING = 0x3f;
    private static final int PASSWD_AT_UID = 16;
    private static final long SIG_DFL = 0;

    static {
        Native.register(Posix.class, Platform.C_LIBRARY_NAME);
    }

    public static final int UID = geteuid();
    public static final int PID = (int) ProcessHandle.current().pid();

    private Posix() {}

    private static native int geteuid();

    private static native int umask(int mask);

    private static native long signal(int signal, long handler);

    private static native int socket(int domain, int type, int protocol);

    private static native long sendto(int socket, byte[] data, long length, int flags, byte[] address, int size);

    private static native @Nullable Pointer getpwnam(String name);

    public static synchronized Optional<Integer> uidOf(String user) {
        return Optional.ofNullable(getpwnam(user)).map(entry -> entry.getInt(PASSWD_AT_UID));
    }

    public static void keepNewFilesPrivate() {
        umask(OTHERS_GET_NOTHING);
    }

    /** To a Unix socket, whose name is abstract if it begins with @. A datagram that cannot be sent is dropped. */
    static void sendDatagram(String name, String text) {
        byte[] path = name.replaceFirst("^@", "\0").getBytes(StandardCharsets.UTF_8);
        byte[] address = ByteBuffer.allocate(Short.BYTES + path.length)
                .order(ByteOrder.nativeOrder())
                .putShort((short) AF_UNIX)
                .put(path)
                .array();
        byte[] data = text.getBytes(StandardCharsets.UTF_8);
        Descriptor.of(socket(AF_UNIX, SOCK_DGRAM | Descriptor.CLOSE_ON_EXEC, 0)).ifPresent(socket -> {
            try (socket) {
                sendto(socket.number(), data, data.length, MSG_DONTWAIT, address, address.length);
            }
        });
    }

    /** Uses sun.misc.Signal by reflection, because javac's warning about it cannot be suppressed. */
    public static void onSignal(int number, Runnable action) {
        // The JVM leaves an ignored signal alone, and nohup ignores SIGHUP.
        signal(number, SIG_DFL);
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            var run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            signal.getMethod("handle", signal, handler)
                    .invoke(
                            null,
                            signal.getConstructor(String.class)
                                    .newInstance(Signals.name(number).substring("SIG".length())),
                            MethodHandleProxies.asInterfaceInstance(
                                    handler, MethodHandles.dropArguments(run, 0, signal)));
        } catch (ReflectiveOperationException e) {
            throw Failures.cannot("handle " + Signals.name(number), e);
        }
    }
}
