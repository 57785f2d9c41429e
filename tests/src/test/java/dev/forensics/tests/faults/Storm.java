package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.replay.engine.Divergence;
import dev.forensics.tests.support.Replayed;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Plays rounds of faults against a daemon that records busy servers. docs/failures.md describes the method. */
final class Storm {
    /** Longer than the agent's deadline, so that most stops make it give up. */
    private static final int LONGEST_STOP_MS = 900;

    private static final long LONGEST_AIM_NS = 3_000_000_000L;

    private final Path directory;
    private final Servers servers;
    private final SmallDisk disk;
    private final MortalDaemon daemon;
    private final Random random;
    private final List<String> misses = new CopyOnWriteArrayList<>();
    private final AtomicLong replays = new AtomicLong();
    private CompletableFuture<?> activity = CompletableFuture.completedFuture(true);
    private CompletableFuture<?> replaying = CompletableFuture.completedFuture(true);

    Storm(Path directory, Servers servers, SmallDisk disk, MortalDaemon daemon, Random random) {
        this.directory = directory;
        this.servers = servers;
        this.disk = disk;
        this.daemon = daemon;
        this.random = random;
    }

    /** Returns whether the moment was seen to have come. */
    boolean play(Round round) throws IOException {
        boolean isOnTime = bringAbout(round.moment());
        switch (round.fault()) {
            case KILL -> {
                daemon.kill();
                serveWithoutDaemon();
                daemon.start();
            }
            case STOP -> {
                daemon.signal(Signals.SIGSTOP);
                pauseUpTo(LONGEST_STOP_MS * 1000);
                serveWithoutDaemon();
                daemon.signal(Signals.SIGCONT);
            }
            case FULL_DISK -> {
                Waiting.until(
                        "a failed write", this::fillAndLook, problem -> problem.matches(".*(space|disk is full).*"));
                serveWithoutDaemon();
                disk.free();
            }
        }
        activity.join();
        checkRecording(round.toString());
        return isOnTime;
    }

    /** The daemon stops in order, and nginx replaces its workers before the next one starts. */
    void playUpgrade() throws IOException {
        List<Integer> before = servers.pids("nginx");
        daemon.end(Signals.SIGTERM);
        servers.reloadNginx();
        Waiting.until("new workers", () -> servers.pids("nginx"), now -> !before.containsAll(now));
        daemon.start();
        checkRecording("an upgrade");
    }

    /** A fourth service does its worst beside the others, within the real daemon's heap. */
    void playUnrulyService() throws IOException {
        try (Puppet unruly = new Puppet(directory)) {
            daemon.control.attach("unruly", unruly.pid, false);
            unruly.check("forks", 200);
            unruly.check("execs", 20);
            unruly.check("regions", 50_000);
            unruly.check("threads", 2000);
            long checkpoints = daemon.status("unruly").checkpoints();
            long gaps = daemon.status("unruly").gaps();
            Waiting.until(
                    "an attempt at a checkpoint",
                    () -> daemon.status("unruly"),
                    status -> status.checkpoints() > checkpoints
                            || status.gaps() > gaps
                            || status.state().equals("gap"));
            unruly.check("overwrite", 1);
            Waiting.until(
                    "the end of its recording", () -> daemon.status("unruly").pids(), List::isEmpty);
            checkRecording("an unruly service");
            unruly.check("echo", 2);
        }
    }

    private String fillAndLook() throws IOException {
        disk.fill();
        return daemon.control.status().services().toString();
    }

    private void pauseUpTo(int microseconds) {
        LockSupport.parkNanos(random.nextInt(microseconds) * 1000L);
    }

    private boolean bringAbout(Round.Moment moment) {
        String name = Servers.RECORDED.get(random.nextInt(Servers.RECORDED.size()));
        return switch (moment) {
            case ANY -> {
                pauseUpTo(500_000);
                yield true;
            }
            case ATTACH -> {
                daemon.control.detach(name);
                begin(() -> daemon.control.attach(name, servers.pid(name), false));
                yield aim(() -> isTraced(name));
            }
            case EXEC -> {
                servers.tellPuppet("exec");
                yield aim(() -> isTraced("puppet"));
            }
            case RELOAD -> {
                servers.reloadNginx();
                pauseUpTo(20_000);
                yield true;
            }
            case CHECKPOINT -> {
                // A snapshot begins with one.
                begin(() -> daemon.control.snapshot(name));
                pauseUpTo(20_000);
                yield true;
            }
            case SEAL -> {
                begin(() -> daemon.control.snapshot(name));
                yield aim(daemon::isWritingIncident);
            }
        };
    }

    /** The fault may well make the request fail. */
    private void begin(Runnable request) {
        activity = CompletableFuture.runAsync(request, task -> new Thread(task).start())
                .exceptionally(failed -> null);
    }

    private boolean isTraced(String name) {
        return ProcFiles.statusNumber(servers.pid(name), "TracerPid") != 0;
    }

    private boolean aim(BooleanSupplier hasBegun) {
        for (long startNs = System.nanoTime(); !hasBegun.getAsBoolean(); LockSupport.parkNanos(50_000)) {
            if (System.nanoTime() - startNs > LONGEST_AIM_NS) {
                return false;
            }
        }
        pauseUpTo(2000);
        return true;
    }

    private void serveWithoutDaemon() throws IOException {
        switch (random.nextInt(6)) {
            case 0, 1 -> servers.reloadNginx();
            case 2 -> servers.tellPuppet("exec");
            case 3 -> servers.tellPuppet("execs");
            default -> {}
        }
        servers.assertServing();
    }

    /** Every service gets back to a stretch between two checkpoints. Every incident on the way is replayed. */
    void checkRecording(String after) throws IOException {
        long sinceNs = System.nanoTime();
        replaying.join();
        List<Path> incidents = new ArrayList<>(daemon.takeIncidents(directory));
        for (String name : Servers.RECORDED) {
            Waiting.until(
                    "a snapshot of " + name + " without an open gap",
                    () -> {
                        Waiting.until(
                                name + " is recorded",
                                () -> daemon.status(name),
                                status -> status.state().equals("recording")
                                        && status.checkpoints() > 0
                                        && status.pids().containsAll(servers.pids(name)));
                        incidents.add(daemon.take(daemon.control.snapshot(name), directory));
                        return lastCheckpointOf(incidents.get(incidents.size() - 1), servers.pid(name));
                    },
                    last -> last.isPresent()
                            && last.get().timeNs() > sinceNs
                            && last.get().reason().equals("periodic"));
        }
        replaying = CompletableFuture.runAsync(
                () -> incidents.forEach(incident -> replay(incident, after)), task -> new Thread(task).start());
        servers.assertServing();
        daemon.assertAlive();
    }

    /** Pages of dead recorders, or of processes that ended while the disk was full, must leave with the window. */
    void checkNoPagesAreLeftOver() {
        for (String name : List.of("redis", "puppet")) {
            Waiting.until(
                    "the ring of " + name + " has the pages of one process", () -> countSpaces(name), n -> n == 1);
        }
    }

    private long countSpaces(String name) throws IOException {
        Path incident = daemon.take(daemon.control.snapshot(name), directory);
        try (IncidentFile file = IncidentFile.open(incident)) {
            return file.chunks().stream()
                    .filter(chunk -> chunk.kind() == ChunkKind.PAGES)
                    .map(ChunkRef::stream)
                    .distinct()
                    .count();
        } finally {
            Files.delete(incident);
        }
    }

    private static Optional<CheckpointInfo> lastCheckpointOf(Path incident, int pid) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            return Manifest.decode(file.manifest()).checkpoints().stream()
                    .filter(checkpoint -> checkpoint.processes().stream().anyMatch(process -> process.pid() == pid))
                    .reduce((earlier, later) -> later);
        }
    }

    private void replay(Path incident, String after) {
        List<String> problems;
        try {
            problems = Replayed.of(incident).result().divergences().stream()
                    .map(Divergence::describe)
                    .toList();
        } catch (ForensicsException e) {
            problems = List.of(String.valueOf(e.getMessage()));
        }
        replays.incrementAndGet();
        for (String problem : problems) {
            misses.add("after " + after + ", " + incident + ": " + problem);
            System.out.println(misses.get(misses.size() - 1));
        }
        if (problems.isEmpty()) {
            assertThat(incident.toFile().delete()).isTrue();
        }
    }

    /** Returns how many incidents were replayed. */
    long assertAllFaithful() {
        replaying.join();
        assertThat(misses).isEmpty();
        return replays.get();
    }
}
