package dev.forensics.cli.demo;

import dev.forensics.cli.files.Scratch;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The demo's processes and files. Closing, which also happens on Ctrl-C, leaves none of them behind. */
final class DemoProcesses implements AutoCloseable {
    private static final long GRACE_SECONDS = 10;

    private final Scratch scratch = Scratch.create("demo");
    private final List<Process> started = new ArrayList<>();
    private boolean isClosed;

    private DemoProcesses() {}

    static DemoProcesses untilExit() {
        DemoProcesses children = new DemoProcesses();
        Runtime.getRuntime().addShutdownHook(new Thread(children::close));
        return children;
    }

    Path directory() {
        return scratch.path();
    }

    synchronized Process start(ProcessBuilder builder) throws IOException {
        if (isClosed) {
            throw new ForensicsException("the demo was interrupted");
        }
        Process process = builder.directory(directory().toFile()).start();
        started.add(0, process);
        process.getOutputStream().close();
        return process;
    }

    @Override
    public synchronized void close() {
        isClosed = true;
        for (Process process : started) {
            process.destroy();
            process.onExit()
                    .completeOnTimeout(process, GRACE_SECONDS, TimeUnit.SECONDS)
                    .join();
            process.destroyForcibly().onExit().join();
        }
        started.clear();
        scratch.close();
    }
}
