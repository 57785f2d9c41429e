package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;

/** A real server on a loopback port, and its load. The caller runs the command, with or without the recorder. */
public abstract class LoadedServer implements AutoCloseable {
    static final Path SOURCES = TestPrograms.HOME.resolve("tests/workloads");
    static final Path POOLS = SOURCES.resolve("pools");
    static final Duration PATIENCE = Duration.ofSeconds(60);

    final int port = Native.freePort();
    final Path work;

    LoadedServer(Path work) {
        this.work = work;
    }

    /** Writes what the server needs into its working directory, and returns its command. */
    public abstract List<String> prepare() throws IOException;

    /** Checks every reply, and returns how many there were. */
    public abstract long load(Duration duration) throws IOException;

    /** Sent to the command's process, it ends the service with status zero. */
    public int stopSignal() {
        return Signals.SIGTERM;
    }

    public void awaitReady() {
        Awaitility.await("port " + port).atMost(PATIENCE).ignoreExceptions().until(this::isReady);
    }

    boolean isReady() throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        }
    }

    /** Ends what {@link #prepare} has started beside the server. */
    @Override
    public void close() {}

    /** Runs a tool in the working directory, unrecorded, and returns its output. */
    String run(List<String> command) {
        Native.Result result = Native.run(work, command);
        assertThat(result.status()).as("%s: %s", command, result.output()).isZero();
        return result.output();
    }

    /** Sets up one of the pools that the benchmarks use too, and returns its command. */
    List<String> preparePool(String name) {
        return run(List.of(POOLS + "/prepare", name, String.valueOf(port)))
                .lines()
                .toList();
    }

    /** For commands whose arguments hold no spaces. */
    static List<String> words(String line) {
        return List.of(line.split(" "));
    }
}
