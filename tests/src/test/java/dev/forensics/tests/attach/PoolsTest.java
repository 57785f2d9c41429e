package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.replay.ReplayResult;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.workloads.KnownPools;
import dev.forensics.tests.workloads.LoadedServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Pools of workers that share memory are attached, lose a worker, and are detached, while clients check every answer.
 * -Dforensics.load=SECONDS is the long form, which takes in all five.
 */
class PoolsTest {
    private static final boolean IS_LONG = Integer.getInteger("forensics.load") != null;
    private static final int MOST_LOADS = 40;
    private static final int STEPS_UNDER_LOAD = 4;
    private static final Duration LOAD =
            Duration.ofSeconds(Integer.getInteger("forensics.load", 1)).dividedBy(STEPS_UNDER_LOAD);

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path directory;

    private LoadedServer pool;

    static Stream<KnownPools> pools() {
        return KnownPools.chosen().filter(kind -> IS_LONG || kind == KnownPools.NGINX || kind == KnownPools.PHP_FPM);
    }

    @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
    @MethodSource("pools")
    void replaysAndOutlivesAKilledWorker(KnownPools kind) throws IOException {
        Path work = Recorded.workIn(directory);
        pool = kind.in(work);
        try (Target server = new Target(work, pool.prepare().toArray(String[]::new))) {
            pool.awaitReady();
            ProcessHandle master = server.first();
            try (Attached attached = new Attached(directory, Attached.patient().checkpointInterval(LOAD))) {
                underLoad(() -> attachFamily(attached, server, master));
                // A worker that retires in mid-attach makes the beginning observed.
                ModeStatus atFirst = attached.recorder.status().modes();
                ModeStatus modes = loadUntilParallel(attached);
                System.out.printf(
                        "%s: %d parallel runs, serial share %.3f%n", kind, modes.parallelRuns(), modes.serialShare());
                assertThat(reasonsForObserving(attached, atFirst)).isEmpty();
                if (kind == KnownPools.UWSGI) {
                    assertReplaysToItsEnd(attached.sealNow("before"), 0);
                }

                killABusyWorker(server, master);
                pool.awaitReady();
                attached.awaitRecording();
                int afterKill = (int) attached.recorder.status().checkpoints();
                load();
                Path incident = attached.sealNow("after");
                assertThat(reasonsForObserving(attached, atFirst)).isSubsetOf(ObserveReason.HOLDER_KILLED);
                underLoad(attached.recorder::detach);
                // uWSGI's worker may die with a robust mutex, and replay does not know what the kernel then wrote.
                assertReplaysToItsEnd(incident, kind == KnownPools.UWSGI ? afterKill : 0);
            }
            load();
            assertThat(master.isAlive()).isTrue();
        }
    }

    private static void assertReplaysToItsEnd(Path incident, int fromCheckpoint) {
        ReplayResult result = Replayed.of(incident, 0, fromCheckpoint)
                .assertExactStretchesFaithful()
                .result();
        assertThat(result.endReplayed()).as("exact at the end").isTrue();
        assertThat(result.checkpointsVerified()).isPositive();
    }

    private static void attachFamily(Attached attached, Target server, ProcessHandle master) {
        attached.recorder.together(() -> {
            attached.recorder.attach((int) master.pid());
            master.children().forEach(worker -> attached.attachUnlessPassing(server, (int) worker.pid()));
        });
        attached.awaitRecording();
    }

    private static List<ObserveReason> reasonsForObserving(Attached attached, ModeStatus since) {
        Map<ObserveReason, Long> now = attached.recorder.status().modes().switches();
        return now.keySet().stream()
                .filter(reason -> now.get(reason) > since.switches().getOrDefault(reason, 0L))
                .toList();
    }

    private ModeStatus loadUntilParallel(Attached attached) {
        ModeStatus modes;
        int loads = 0;
        do {
            load();
            modes = attached.recorder.status().modes();
        } while (modes.parallelRuns() == 0 && ++loads < MOST_LOADS);
        assertThat(modes.parallelRuns()).as("parallel runs").isPositive();
        return modes;
    }

    private void load() {
        try {
            assertThat(pool.load(LOAD)).as("replies").isPositive();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static CompletableFuture<Void> inBackground(Runnable task) {
        return CompletableFuture.runAsync(task, each -> new Thread(each).start());
    }

    private void underLoad(Runnable action) {
        CompletableFuture<Void> done = inBackground(action);
        do {
            load();
        } while (!done.isDone());
        done.join();
    }

    /** The requests that it was serving fail, as they do natively, so this load alone is not checked. */
    private void killABusyWorker(Target server, ProcessHandle master) {
        Optional<ProcessHandle> victim = Optional.empty();
        while (victim.isEmpty()) {
            CompletableFuture<Void> doomed = inBackground(this::load);
            while (victim.isEmpty() && !doomed.isDone()) {
                victim = master.children()
                        .filter(worker -> ProcFiles.field((int) worker.pid(), "status", "State")
                                .contains("R"))
                        .findAny();
            }
            if (victim.isPresent() && victim.get().destroyForcibly()) {
                doomed.exceptionally(expected -> null).join();
            } else {
                victim = Optional.empty();
                doomed.join();
            }
        }
        ProcessHandle killed = victim.get();
        server.await("the master to reap its worker", () -> !killed.isAlive());
    }
}
