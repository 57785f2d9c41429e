package dev.forensics.tests.faults;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Plays rounds of faults against a daemon that records busy servers. docs/failures.md describes the method. */
final class Storm {
    private static final int LONGEST_STOP_MS = 900;

    private static final long LONGEST_AIM_NS = 3_000_000_000L;

    private final Path directory;
    private final Servers servers;
    private final SmallDisk disk;
    private final MortalDaemon daemon;
    private final Random random;
    private final Replays replays;
    private CompletableFuture<?> activity = CompletableFuture.completedFuture(true);

    Storm(Path directory, Servers servers, SmallDisk disk, MortalDaemon daemon, Random random, Replays replays) {
        this.replays = replays;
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
            case STUTTER -> {
                long endNs = System.nanoTime() + random.nextInt(LONGEST_STOP_MS) * 1_000_000L;
                giveServersAChore();
                daemon.stutter(random, () -> System.nanoTime() < endNs);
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

    /** A further service does its worst beside the others, within the real daemon's heap. */
    void playUnrulyService() throws IOException {
        try (Puppet unruly = new Puppet(directory)) {
            daemon.control.attach("unruly", unruly.pid, false);
            unruly.check("forks", 200);
            unruly.check("execs", 20);
            unruly.check("regions", 50_000);
            unruly.check("threads", 2000);
            long checkpoints = daemon.status("unruly").checkpoints();
            Map<String, Long> reasons = daemon.status("unruly").observeReasons();
            Waiting.until(
                    "an attempt at a checkpoint",
                    () -> daemon.status("unruly"),
                    status -> status.checkpoints() > checkpoints
                            || !status.observeReasons().equals(reasons)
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
        giveServersAChore();
        servers.assertServing();
    }

    private void giveServersAChore() {
        switch (random.nextInt(6)) {
            case 0, 1 -> servers.reloadNginx();
            case 2 -> servers.tellPuppet("exec");
            case 3 -> servers.tellPuppet("execs");
            case 4 -> servers.tellPuppet("rewrites");
            default -> {}
        }
    }

    /** Every service gets back to a stretch between two checkpoints. Every incident on the way is replayed. */
    void checkRecording(String after) throws IOException {
        long sinceNs = System.nanoTime();
        replays.await();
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
        replays.begin(incidents, after);
        servers.assertServing();
        daemon.assertAlive();
    }

    /** A few rounds may not have been enough. */
    void playUntilSwitchesAreReplayed() {
        for (String name : Servers.RECORDED) {
            Waiting.until(
                    "a replay of " + name + " that returns to exactness",
                    () -> {
                        if (!replays.haveTested(name)) {
                            replays.begin(List.of(daemon.take(daemon.control.snapshot(name), directory)), "the faults");
                        }
                        return replays.haveTested(name);
                    },
                    Boolean::booleanValue);
        }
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
        return Replays.manifestOf(incident).checkpoints().stream()
                .filter(checkpoint -> checkpoint.processes().stream().anyMatch(process -> process.pid() == pid))
                .reduce((earlier, later) -> later);
    }
}
