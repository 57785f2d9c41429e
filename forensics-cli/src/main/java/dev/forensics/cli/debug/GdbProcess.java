package dev.forensics.cli.debug;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A gdb on the user's terminal, which does not outlive this JVM. */
final class GdbProcess implements AutoCloseable {
    private static final Pointer SIG_IGN = Pointer.createConstant(1);
    private static final int SECONDS_TO_END = 2;

    private final Process process;

    private GdbProcess(Process process) {
        this.process = process;
    }

    static GdbProcess start(Path script, List<String> arguments) {
        List<String> command =
                new ArrayList<>(List.of("gdb", "-q", "-iex", "set auto-load off", "-x", script.toString()));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        restoreLocale(builder.environment());
        GdbProcess gdb;
        try {
            gdb = new GdbProcess(builder.start());
        } catch (IOException e) {
            throw new ForensicsException("gdb did not start; install the gdb package, or use --listen", e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(gdb::close));
        // The terminal signals this JVM too, but its keys are now meant for gdb.
        for (int signal : List.of(Signals.SIGINT, Signals.SIGQUIT)) {
            NativeLibrary.getInstance("c").getFunction("signal").invokePointer(new Object[] {signal, SIG_IGN});
        }
        return gdb;
    }

    /** The start script has replaced LC_ALL, and keeps the caller's entry in another variable. */
    private static void restoreLocale(Map<String, String> environment) {
        String entry = environment.remove("FORENSICS_CALLERS_LOCALE");
        if (entry != null) {
            environment.compute(
                    "LC_ALL", (name, own) -> entry.isEmpty() ? null : entry.substring(entry.indexOf('=') + 1));
        }
    }

    void onExit(Runnable action) {
        var unused = process.onExit().thenRun(action);
    }

    int awaitExit() {
        return process.onExit().join().exitValue();
    }

    /** It is asked first, so that it can put the terminal back. */
    @Override
    public void close() {
        process.destroy();
        process.onExit()
                .completeOnTimeout(process, SECONDS_TO_END, TimeUnit.SECONDS)
                .join();
        process.destroyForcibly().onExit().join();
    }
}
