package dev.forensics.linux.sys;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import com.sun.jna.StringArray;
import dev.forensics.linux.sys.Kernel.Call;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Starts a child with posix_spawn. Java's own launcher will not do: its reaper thread would consume ptrace stops, and
 * it closes inherited descriptors.
 */
@SuppressWarnings("checkstyle:MethodName") // JNA binds the C library's functions by name.
public final class Spawner {
    /** Strings are passed as one byte a character, so that arguments in any encoding survive. */
    public static final String BYTES = "ISO-8859-1";

    private static final short SET_SIGNAL_DEFAULTS_AND_MASK = 0x04 | 0x08;
    private static final int OPAQUE_BYTES = 512;

    static {
        Native.register(Spawner.class, NativeLibrary.getInstance(Platform.C_LIBRARY_NAME));
    }

    private Spawner() {}

    private static native int posix_spawn(
            int[] pid, String path, Pointer actions, Pointer attributes, Pointer arguments, Pointer environment);

    private static native int posix_spawn_file_actions_init(Pointer actions);

    private static native int posix_spawn_file_actions_destroy(Pointer actions);

    private static native int posix_spawn_file_actions_adddup2(Pointer actions, int from, int to);

    private static native int posix_spawn_file_actions_addchdir_np(Pointer actions, String directory);

    private static native int posix_spawnattr_init(Pointer attributes);

    private static native int posix_spawnattr_setflags(Pointer attributes, short flags);

    /** {@code descriptors} maps the child's numbers to this JVM's. Returns the pid. */
    public static int spawn(
            Descriptor executable,
            List<String> arguments,
            List<String> environment,
            Map<Integer, Integer> descriptors,
            @Nullable String directory) {
        try (Memory actions = new Memory(OPAQUE_BYTES);
                Memory attributes = new Memory(OPAQUE_BYTES)) {
            posix_spawn_file_actions_init(actions);
            posix_spawnattr_init(attributes);
            // Both sets stay empty: no signal is blocked, and those that this JVM found ignored remain so.
            posix_spawnattr_setflags(attributes, SET_SIGNAL_DEFAULTS_AND_MASK);
            descriptors.forEach((to, from) -> posix_spawn_file_actions_adddup2(actions, from, to));
            if (directory != null) {
                posix_spawn_file_actions_addchdir_np(actions, directory);
            }
            StringArray argv = new StringArray(arguments.toArray(String[]::new), BYTES);
            StringArray envp = new StringArray(environment.toArray(String[]::new), BYTES);
            int[] pid = new int[1];
            try {
                int error = posix_spawn(pid, executable.path().toString(), actions, attributes, argv, envp);
                Kernel.require(-error, "start " + arguments.get(0));
                return pid[0];
            } finally {
                Reference.reachabilityFence(argv);
                Reference.reachabilityFence(envp);
                posix_spawn_file_actions_destroy(actions);
            }
        }
    }

    /** An executable that exists only in memory. */
    public static Descriptor executable(String name, byte[] content) {
        try (Descriptor file = Descriptor.memoryFile(name, content.length)) {
            file.write(0, content, 0, content.length);
            // Some kernels refuse to execute a file that is open for writing.
            return Descriptor.require(Descriptor.openRaw(file.path().toString(), Descriptor.READ_ONLY), "open " + name);
        }
    }

    /** Two connected Unix stream sockets. */
    public static List<Descriptor> socketPair() {
        NativeBuffer pair = NativeBuffer.arguments(8);
        Kernel.require(
                Kernel.call(Call.SOCKETPAIR, 1, 1 | Descriptor.CLOSE_ON_EXEC, 0, pair.address()),
                "create a socket pair");
        return List.of(
                Descriptor.require(pair.bytes().getInt(0), "open a socket"),
                Descriptor.require(pair.bytes().getInt(4), "open a socket"));
    }
}
