package dev.forensics.cli.recording;

import dev.forensics.record.ServiceRecorder;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.ring.Ring;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Loads, side by side, what recording and sealing would otherwise load one after the other. */
public final class RecordWarmUp implements AutoCloseable {
    private final CompletableFuture<Void> ring = inBackground(Ring::warmUp);

    private RecordWarmUp() {}

    public static RecordWarmUp start() {
        RecordWarmUp warmUp = new RecordWarmUp();
        CompletableFuture<Void> unused = inBackground(() -> {
            new Manifest(
                            "",
                            Manifest.Trigger.SNAPSHOT,
                            new Manifest.Host("", "", "", List.of(), List.of(), 0),
                            0,
                            0,
                            true,
                            List.of(),
                            List.of(),
                            List.of(),
                            List.of(),
                            List.of(),
                            null)
                    .encode();
        });
        unused = inBackground(ServiceRecorder::warmUp);
        return warmUp;
    }

    /** Whatever fails here fails again, and is reported, where it is really needed. */
    private static CompletableFuture<Void> inBackground(Runnable work) {
        return CompletableFuture.runAsync(work, task -> {
                    Thread thread = new Thread(task, "warm-up");
                    thread.setDaemon(true);
                    thread.start();
                })
                .exceptionally(failure -> null);
    }

    /** The ring's warm-up has a temporary directory, which it must get to delete. */
    @Override
    public void close() {
        ring.join();
    }
}
