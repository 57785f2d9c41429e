package dev.forensics.tests.harm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.workloads.LoadedServer;
import dev.forensics.trace.status.ServiceStatus;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** A real service as a container runs it: under an init that takes every signal and forwards it. */
final class ServiceUnderInit implements AutoCloseable {
    private static final Duration LOAD = Duration.ofSeconds(1);
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("forensics.deadline", 60));
    private static final List<List<String>> INITS =
            List.of(List.of("tini", "-s", "--"), List.of("dumb-init", "--single-child"));

    /** A runtime adds threads and heap as it warms up. A recorder that splits mappings goes far beyond that. */
    private static final int MAPPING_GROWTH = 2;

    final String name;
    private final long seed;
    private final SplittableRandom random;
    private final LoadedServer service;
    private final Path output;
    private final Process init;
    private final List<String> history = new ArrayList<>();
    private final List<ProcessHandle> seen = new ArrayList<>();
    private List<Integer> leaders = List.of();
    private List<KernelView> nativeViews = List.of();

    ServiceUnderInit(String name, Function<Path, LoadedServer> kind, Path parent, long seed) throws IOException {
        this.name = name;
        this.seed = seed;
        this.random = Selection.random(seed, name);
        Path work = Recorded.workIn(Files.createDirectory(parent.resolve(name)));
        service = kind.apply(work);
        output = work.resolveSibling("output");
        List<String> command = new ArrayList<>(INITS.get((int) ((seed + 1) % INITS.size())));
        command.addAll(service.prepare());
        init = new ProcessBuilder(command)
                .directory(work.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    int pid() {
        return (int) init.pid();
    }

    /** Returns the failure, with the seed, the steps so far, and what the service printed last. */
    Optional<String> step(String what, ThrowingRunnable step) throws IOException {
        history.add(what);
        init.descendants().forEach(seen::add);
        try {
            step.run();
            return Optional.empty();
        } catch (Throwable failure) {
            List<String> lines = Files.readAllLines(output, StandardCharsets.ISO_8859_1);
            List<String> last = lines.subList(Math.max(0, lines.size() - 5), lines.size());
            return Optional.of("%s, seed %d, mode %s, failed at the last of %s: %s; %s printed %s"
                    .formatted(name, seed, Selection.modeOf(seed, name).label(), history, failure, init, last));
        }
    }

    void runNatively() throws IOException {
        service.awaitReady();
        underLoad(() -> {});
        leaders = Stream.concat(Stream.of(init.toHandle()), init.children())
                .map(process -> (int) process.pid())
                .toList();
        // The server closes the last connections in its own time.
        List<List<KernelView>> samples = new ArrayList<>(List.of(List.of()));
        Awaitility.await().atMost(PATIENCE).pollInterval(LOAD.dividedBy(4)).until(() -> {
            samples.add(views());
            return samples.get(samples.size() - 2).equals(samples.get(samples.size() - 1));
        });
        nativeViews = samples.get(samples.size() - 1);
    }

    /** The action comes at a random moment of the load, which goes on until a whole round has followed it. */
    void underLoad(Runnable action) throws IOException {
        CompletableFuture<Void> done = CompletableFuture.runAsync(
                action,
                CompletableFuture.delayedExecutor(
                        random.nextLong(LOAD.toNanos() / 2), TimeUnit.NANOSECONDS, task -> new Thread(task).start()));
        long endNs = System.nanoTime() + 2 * PATIENCE.toNanos();
        long replies;
        do {
            replies = service.load(LOAD);
        } while ((!done.isDone() || replies == 0) && System.nanoTime() < endNs);
        assertThat(done).as("the action").isDone();
        done.join();
        assertThat(replies).as("replies").isPositive();
    }

    private List<KernelView> views() {
        return leaders.stream().map(KernelView::of).toList();
    }

    void assertRecordedBy(DefaultDaemon daemon) {
        Awaitility.await().atMost(PATIENCE).untilAsserted(() -> {
            ServiceStatus status = daemon.statusOf(name).orElseThrow();
            assertThat(status.pids()).as("%s", status).containsAll(leaders);
            assertThat(status.checkpoints()).as("%s", status).isPositive();
        });
    }

    void assertNativeView(Scenario scenario) {
        Awaitility.await().atMost(PATIENCE).pollDelay(Duration.ZERO).untilAsserted(() -> {
            for (int index = 0; index < leaders.size(); index++) {
                KernelView now = KernelView.of(leaders.get(index));
                KernelView before = nativeViews.get(index);
                assertThat(ProcFiles.link(leaders.get(index), "exe")).isNotEmpty();
                assertThat(now.descriptors().values())
                        .isSubsetOf(before.descriptors().values());
                assertThat(now.descriptors())
                        .hasSizeLessThanOrEqualTo(before.descriptors().size());
                assertThat(now.lasting()).isEqualTo(before.lasting());
                assertThat(now.mappings()).as("mappings").isLessThanOrEqualTo(MAPPING_GROWTH * before.mappings());
                if (scenario == Scenario.DETACHED) {
                    assertThat(now.signals()).isEqualTo(before.signals());
                }
            }
        });
    }

    /** The init forwards the signal, and ends with the service's status. */
    void stop() throws InterruptedException {
        try (PidHandle handle = PidHandle.open(pid())) {
            handle.signal(service.stopSignal());
        }
        assertThat(init.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
        assertThat(init.exitValue()).as("status").isZero();
        assertThat(output).content().doesNotContain("DAMN ! worker", "exited on signal", "terminated by signal");
    }

    @Override
    public void close() {
        init.descendants().forEach(seen::add);
        seen.forEach(ProcessHandle::destroyForcibly);
        init.destroyForcibly().onExit().join();
    }
}
