package dev.forensics.bench;

import dev.forensics.linux.proc.TaskStat;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A server on loopback, started directly or under a wrapper such as the recorder. */
final class LoopbackServer implements AutoCloseable {
    private static final int START_ATTEMPTS = 600;

    final int port;
    private final List<String> command;
    private final Process process;
    private final boolean isWrapped;
    private final ProcessHandle wrapper;
    private List<ProcessHandle> service = List.of();

    LoopbackServer(Workspace workspace, List<String> wrapper, List<String> command, int port)
            throws IOException, InterruptedException {
        this.port = port;
        this.command = command;
        this.isWrapped = !wrapper.isEmpty();
        this.process = workspace.start(Workspace.join(wrapper, command), new File("/dev/null"));
        awaitListening();
        this.wrapper = findWrapper();
    }

    void awaitListening() throws IOException, InterruptedException {
        for (int attempt = 0; !isListening(); attempt++) {
            if (attempt == START_ATTEMPTS || !process.isAlive()) {
                close();
                throw new IOException(command + " did not start");
            }
            Thread.sleep(50);
        }
    }

    private boolean isListening() {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException notYet) {
            return false;
        }
    }

    /** With the children that have ended, as PostgreSQL's do with each connection. */
    private static double cpuSecondsWithReaped(ProcessHandle handle) {
        return TaskStat.of((int) handle.pid()).map(TaskStat::cpuTicks).orElse(0L) / (double) TaskStat.TICKS_PER_SECOND;
    }

    /** The server's parent. The recorder is itself the child of a small process that takes its caller's signals. */
    private ProcessHandle findWrapper() {
        boolean isFront = process.info().command().orElse("").endsWith("/forensics-launch");
        return process.children().filter(child -> isFront).findAny().orElse(process.toHandle());
    }

    double serviceCpuSeconds() {
        service = Stream.concat(isWrapped ? Stream.empty() : Stream.of(wrapper), wrapper.descendants())
                .toList();
        return service.stream()
                .mapToDouble(LoopbackServer::cpuSecondsWithReaped)
                .sum();
    }

    double wrapperCpuSeconds() {
        return isWrapped ? ProcessUsage.cpuSeconds(wrapper) : 0;
    }

    /** Precise and quick, but only of the wrapper and the processes that {@link #serviceCpuSeconds} last found. */
    double liveCpuSeconds() {
        return wrapperCpuSeconds()
                + service.stream().mapToDouble(ProcessUsage::cpuSeconds).sum();
    }

    /** The server's first process. */
    ProcessHandle process() {
        return isWrapped ? wrapper.children().findAny().orElseThrow() : wrapper;
    }

    void awaitEnd() {
        process.onExit().completeOnTimeout(process, 2, TimeUnit.MINUTES).join();
    }

    /** VmRSS or VmHWM. */
    double wrapperMebibytes(String field) throws IOException {
        return ProcessUsage.mebibytes(wrapper, field);
    }

    /** Of a server without a wrapper. */
    double mebibytes(String field) throws IOException {
        return ProcessUsage.mebibytes(process.toHandle(), field);
    }

    /** A clean stop, after which the recorder seals its incident. */
    @Override
    public void close() {
        (isWrapped ? findWrapper().children() : Stream.of(process.toHandle())).forEach(ProcessHandle::destroy);
        awaitEnd();
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
    }
}
