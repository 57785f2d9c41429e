package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.ForcedSwitches;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** A few rounds. bin/test-faults sets -Dforensics.faults=N for N random ones, whose stalls are then judged too. */
class DaemonFaultTest {
    private static final int RANDOM_ROUNDS = Integer.getInteger("forensics.faults", 0);
    private static final long SEED = Long.getLong("forensics.faults.seed", 1);
    private static final long STALL_LIMIT_MS =
            new RecordingOptions().stallLimit().toMillis();
    /** Each service is then switched about once a second, which leaves time to verify checkpoints. */
    private static final long LONGEST_SWITCH_INTERVAL_NS = 600_000_000;

    private final Map<String, Long> longestMs = new TreeMap<>();
    private final List<String> stalls = new ArrayList<>();
    private final Replays replays = new Replays();

    @Test
    void serversLoseNoRequestAndAreRecordedAgain(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws IOException {
        assumeTrue(Kernel.call(Kernel.Call.GETEUID) == 0, "mounting a disk and taking over agents take root");
        Random random = new Random(SEED);
        List<Round> rounds = RANDOM_ROUNDS == 0 ? Round.few() : Round.draw(random, RANDOM_ROUNDS);
        try (Servers servers = new Servers(directory);
                SmallDisk disk = new SmallDisk(directory.resolve("disk"))) {
            servers.start();
            List<Integer> pids = Servers.RECORDED.stream().map(servers::pid).toList();
            try (MortalDaemon daemon = new MortalDaemon(
                            directory, disk, Servers.RECORDED, "mode: auto, window: 1s, checkpoint-interval: 500ms");
                    ForcedSwitches switches = new ForcedSwitches(SEED, LONGEST_SWITCH_INTERVAL_NS, () -> pids)) {
                Storm storm = new Storm(directory, servers, disk, daemon, random, replays);
                storm.checkRecording("the start");
                System.out.println("start: longest replies in ms " + takeLongest(servers));
                for (int index = 0; index < rounds.size(); index++) {
                    play(storm, servers, "round " + (index + 1) + ", " + rounds.get(index), rounds.get(index));
                }
                System.out.printf(
                        "%d replies, none lost; the longest in ms %s; %d forced switches%n",
                        servers.clients.stream().mapToLong(Client::answered).sum(), longestMs, switches.count());
                storm.playUntilSwitchesAreReplayed();
                assertThat(switches.count()).as("forced switches").isPositive();
                replays.assertAllFaithful();
                storm.checkNoPagesAreLeftOver();
                storm.playUpgrade();
                storm.playUnrulyService();
                replays.assertAllFaithful();
                replays.print();
            }
        }
        if (RANDOM_ROUNDS > 0) {
            assertThat(stalls).as("stalls of more than %d ms", STALL_LIMIT_MS).isEmpty();
        }
    }

    private void play(Storm storm, Servers servers, String title, Round round) throws IOException {
        long startNs = System.nanoTime();
        boolean wasOnTime = storm.play(round);
        Map<String, Long> replyMs = takeLongest(servers);
        System.out.printf(
                "%s%s: %d ms, longest replies in ms %s%n",
                title, wasOnTime ? "" : " (not seen)", (System.nanoTime() - startNs) / 1_000_000, replyMs);
        replyMs.forEach((name, ms) -> {
            longestMs.merge(name, ms, Math::max);
            if (ms - replyMs.get(Servers.CONTROL) > STALL_LIMIT_MS) {
                stalls.add(name + " in " + title + ": " + replyMs);
            }
        });
    }

    private static Map<String, Long> takeLongest(Servers servers) {
        Map<String, Long> replyMs = new TreeMap<>();
        servers.clients.forEach(client -> replyMs.merge(client.name, client.takeLongestMs(), Math::max));
        return replyMs;
    }
}
