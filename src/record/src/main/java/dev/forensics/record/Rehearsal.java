package dev.forensics.record;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.linux.sys.Spawner;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.record.api.RecordingOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/**
 * Records a moment of a shell, and throws that away. A JVM runs code many times slower the first time, and a service
 * would spend that time stopped: during its attach, its first checkpoint, rewrite, fork, exec and failure.
 */
public final class Rehearsal {
    private static final long DEADLINE_SECONDS = 10;
    private static final long LOOK_INTERVAL_NS = 5_000_000;
    /** A loop that is long enough for its calls to be rewritten, and each other kind of thing that a service waits for. */
    private static final String SCRIPT = """
            read go
            i=0; while [ $i -lt 20 ]; do kill -0 $$; i=$((i + 1)); done
            (exit 1); /bin/sh -c 'exit 1'; /bin/sh -c 'exec /bin/sh -c :'
            """;

    private Rehearsal() {}

    /** The directory is created and deleted. */
    public static void run(Path ringDirectory) {
        List<Descriptor> input = Spawner.socketPair();
        try (Descriptor ours = input.get(0);
                Descriptor theirs = input.get(1);
                CommandRecording shell =
                        new CommandRecording("rehearsal", ringDirectory, new RecordingOptions(), warning -> {})) {
            shell.start(new CommandRecording.Command(
                    List.of("/bin/sh", "-c", SCRIPT), List.of(), Map.of(0, theirs.number()), "/"));
            ServiceRecorder recorder = shell.recorder();
            awaitStatus(
                    recorder,
                    status -> status.checkpoints() > 0 || shell.allEnded().isDone());
            recorder.detach();
            recorder.attach(shell.pid());
            recorder.checkpoint();
            NativeBuffer newline = NativeBuffer.data();
            newline.bytes().put(0, (byte) '\n');
            Kernel.callToEnd(Kernel.Call.WRITE, ours.number(), newline.address(), 1);
            awaitStatus(recorder, status -> status.pids().isEmpty());
        } catch (ForensicsException noShellOrNoRoom) {
            // The first service then waits a little longer.
        }
    }

    private static void awaitStatus(ServiceRecorder recorder, Predicate<RecorderStatus> condition) {
        long endNs = System.nanoTime() + TimeUnit.SECONDS.toNanos(DEADLINE_SECONDS);
        while (!condition.test(recorder.status()) && System.nanoTime() - endNs < 0) {
            LockSupport.parkNanos(LOOK_INTERVAL_NS);
        }
    }
}
