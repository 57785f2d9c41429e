package dev.forensics.record;

import dev.forensics.linux.ForensicsException;
import dev.forensics.record.api.RecordingOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Records a moment of a shell, and throws that away. A JVM runs code many times slower the first time, and a service
 * would spend that time stopped: during its injection, its first checkpoint, rewrite, fork, exec and failure.
 */
public final class Rehearsal {
    private static final long DEADLINE_SECONDS = 10;
    /** A loop that is long enough for its calls to be rewritten, and each other kind of thing that a service waits for. */
    private static final String SCRIPT = """
            i=0; while [ $i -lt 20 ]; do kill -0 $$; i=$((i + 1)); done
            (exit 1); /bin/sh -c 'exit 1'; /bin/sh -c 'exec /bin/sh -c :'
            """;

    private Rehearsal() {}

    /** The directory is created and deleted. */
    public static void run(Path ringDirectory) {
        try (CommandRecording shell =
                new CommandRecording("rehearsal", ringDirectory, new RecordingOptions(), warning -> {})) {
            shell.start(new CommandRecording.Command(List.of("/bin/sh", "-c", SCRIPT), List.of(), Map.of(), "/"));
            shell.allEnded()
                    .completeOnTimeout(false, DEADLINE_SECONDS, TimeUnit.SECONDS)
                    .join();
        } catch (ForensicsException noShellOrNoRoom) {
            // The first service then waits a little longer.
        }
    }
}
