package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.abi.Signals;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Times every {@link Chore} under a real daemon in each state of health, beside a puppet that is not recorded. */
@EnabledIfSystemProperty(named = "forensics.faults", matches = ".+", disabledReason = "bin/test-faults runs it")
class StallMeasurementTest {
    private static final String NAME = "puppet";
    private static final long LONGEST_CRASH_NS = 450_000_000;
    private static final long PHASE_NS = 8_000_000_000L;
    private static final long LONGEST_PAUSE_NS = 300_000_000;
    private static final double MILLISECOND_NS = 1e6;

    private final Random random = new Random(Long.getLong("forensics.faults.seed", 1));
    private final List<String> misses = new ArrayList<>();

    private Phase healthy;

    private record Phase(String state, Map<Chore, List<Long>> timesNs, long controlNs, int unseenExecs) {
        long medianNs(Chore chore) {
            return timesNs.get(chore).stream()
                    .sorted()
                    .toList()
                    .get(timesNs.get(chore).size() / 2);
        }

        long longestNs(Chore chore) {
            return Collections.max(timesNs.get(chore));
        }

        void print() {
            System.out.printf("| %s |", state);
            for (Chore chore : Chore.values()) {
                System.out.printf(
                        Locale.ROOT,
                        " %.1f, %.0f |",
                        medianNs(chore) / MILLISECOND_NS,
                        longestNs(chore) / MILLISECOND_NS);
            }
            System.out.printf(Locale.ROOT, " %.0f | %d |%n", controlNs / MILLISECOND_NS, unseenExecs);
        }
    }

    @Test
    void noRequestIsStalledPastTheLimit(@TempDir Path directory) throws IOException {
        assumeTrue(CpuQuota.isAvailable(), "throttling the daemon takes a cgroup with the CPU controller");
        try (CpuQuota quota = new CpuQuota();
                Puppet recorded = new Puppet(directory);
                Puppet control = new Puppet(directory);
                SmallDisk disk = new SmallDisk(directory.resolve("disk"))) {
            Files.writeString(directory.resolve(NAME + ".pid"), recorded.pid + "\n");
            try (MortalDaemon daemon =
                    new MortalDaemon(directory, disk, List.of(NAME), "window: 5s, checkpoint-interval: 1s")) {
                Waiting.until("the recording", () -> daemon.status(NAME), status -> status.checkpoints() > 0);
                System.out.println("| median, longest reply in ms | " + List.of(Chore.values())
                        + " | unrecorded | execs not followed |");
                measure("cold", recorded, control, goesOn -> {});
                healthy = measure("healthy", recorded, control, goesOn -> {});
                requireCrashesStored(daemon.take(daemon.control.snapshot(NAME), directory));
                requireExecsFollowed(recorded);
                judge(measure("stopped", recorded, control, goesOn -> stopNowAndThen(daemon, goesOn)));
                judge(measure("stuttering", recorded, control, goesOn -> daemon.stutter(random, goesOn)));
                quota.impose(daemon.pid());
                // The first exec may come before anything has shown that the daemon is slow.
                measure("just throttled", recorded, control, goesOn -> {});
                judge(measure("throttled", recorded, control, goesOn -> {}));
                quota.lift();
                judge(measure("killed", recorded, control, goesOn -> {
                    LockSupport.parkNanos(PHASE_NS / 2);
                    daemon.kill();
                }));
            }
        }
        assertThat(misses).isEmpty();
    }

    private void stopNowAndThen(MortalDaemon daemon, BooleanSupplier goesOn) {
        while (goesOn.getAsBoolean()) {
            LockSupport.parkNanos(random.nextLong(LONGEST_PAUSE_NS));
            daemon.signal(Signals.SIGSTOP);
            LockSupport.parkNanos(random.nextLong(LONGEST_PAUSE_NS));
            daemon.signal(Signals.SIGCONT);
        }
    }

    private Phase measure(String state, Puppet recorded, Puppet control, Consumer<BooleanSupplier> fault)
            throws IOException {
        long startNs = System.nanoTime();
        BooleanSupplier goesOn = () -> System.nanoTime() - startNs < PHASE_NS;
        CompletableFuture<Void> faults =
                CompletableFuture.runAsync(() -> fault.accept(goesOn), task -> new Thread(task).start());
        Map<Chore, List<Long>> timesNs = new EnumMap<>(Chore.class);
        long controlNs = 0;
        int unseenBefore = recorded.unseenExecs();
        while (goesOn.getAsBoolean()) {
            for (Chore chore : Chore.values()) {
                timesNs.computeIfAbsent(chore, unused -> new ArrayList<>()).add(chore.giveTo(recorded));
                controlNs = Math.max(controlNs, chore.giveTo(control));
                LockSupport.parkNanos(random.nextLong(LONGEST_PAUSE_NS / 10));
            }
        }
        faults.join();
        Phase phase = new Phase(state, timesNs, controlNs, recorded.unseenExecs() - unseenBefore);
        phase.print();
        return phase;
    }

    /** The stall is what the daemon's state adds to the cost of being recorded, beyond the machine's own delays. */
    private void judge(Phase phase) {
        for (Chore chore : Chore.values()) {
            long stallNs = phase.longestNs(chore) - healthy.medianNs(chore) - phase.controlNs;
            // A crash whose checkpoint has begun waits for it, as docs/failures.md says.
            long limitNs = chore == Chore.CRASHED_WORKER
                    ? LONGEST_CRASH_NS
                    : new RecordingOptions().stallLimit().toNanos();
            if (stallNs > limitNs) {
                misses.add(chore + " stalled for " + stallNs / 1_000_000 + " ms, the daemon being " + phase.state);
            }
        }
    }

    private void requireExecsFollowed(Puppet recorded) throws IOException {
        int before = recorded.unseenExecs();
        long startNs = System.nanoTime();
        for (int batch = 0; batch < 250; batch++) {
            recorded.check("execs", 4);
        }
        int missed = recorded.unseenExecs() - before;
        System.out.printf(
                "| 1000 execs, four at once | %d ms | %d not followed |%n",
                (System.nanoTime() - startNs) / 1_000_000, missed);
        if (missed + healthy.unseenExecs > 0) {
            misses.add("a healthy daemon missed " + (missed + healthy.unseenExecs) + " execs");
        }
    }

    private void requireCrashesStored(Path incident) {
        Manifest manifest = Replays.manifestOf(incident);
        List<Long> stored = manifest.checkpoints().stream()
                .filter(checkpoint -> checkpoint.reason().equals("final"))
                .flatMap(checkpoint -> checkpoint.processes().stream())
                .map(Manifest.Position::serial)
                .toList();
        List<Manifest.ProcessInfo> crashed = manifest.processes().stream()
                .filter(process -> process.end() != null
                        && process.end().kind().equals(Manifest.End.SIGNAL)
                        && process.startNs() > manifest.startNs())
                .toList();
        long lost = crashed.stream()
                .filter(process -> !stored.contains(process.serial()))
                .count();
        System.out.printf("| %d crashes | %d without a last checkpoint |%n", crashed.size(), lost);
        if (crashed.isEmpty() || lost > 0) {
            misses.add("a healthy daemon lost " + lost + " of " + crashed.size() + " crashes");
        }
    }
}
