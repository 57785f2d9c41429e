package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.sys.Kernel;
import java.io.IOException;
import java.nio.file.Path;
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
    private static final long STALL_LIMIT_MS = 1000;

    @Test
    void serversLoseNoRequestAndAreRecordedAgain(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws IOException {
        assumeTrue(Kernel.call(Kernel.Call.GETEUID) == 0, "mounting a disk and taking over agents take root");
        Random random = new Random(SEED);
        List<Round> rounds = RANDOM_ROUNDS == 0 ? Round.few() : Round.draw(random, RANDOM_ROUNDS);
        Map<String, Long> longestMs = new TreeMap<>();
        try (Servers servers = new Servers(directory);
                SmallDisk disk = new SmallDisk(directory.resolve("disk"))) {
            servers.start();
            try (MortalDaemon daemon = new MortalDaemon(directory, disk)) {
                Storm storm = new Storm(directory, servers, disk, daemon, random);
                storm.checkRecording("the start");
                System.out.println("start: longest replies in ms " + takeStalls(servers, longestMs));
                for (int index = 0; index < rounds.size(); index++) {
                    long startNs = System.nanoTime();
                    boolean wasOnTime = storm.play(rounds.get(index));
                    System.out.printf(
                            "round %d, %s%s: %d ms, longest replies in ms %s%n",
                            index + 1,
                            rounds.get(index),
                            wasOnTime ? "" : " (not seen)",
                            (System.nanoTime() - startNs) / 1_000_000,
                            takeStalls(servers, longestMs));
                }
                servers.clients.forEach(client -> System.out.printf(
                        "%s: %d replies, none lost, longest %d ms%n",
                        client.name, client.answered(), longestMs.get(client.name)));
                System.out.println(storm.assertAllFaithful() + " incidents replayed faithfully");
                storm.checkNoPagesAreLeftOver();
                storm.playUpgrade();
                storm.playUnrulyService();
                storm.assertAllFaithful();
            }
        }
        if (RANDOM_ROUNDS > 0) {
            assertThat(Math.max(longestMs.get("redis"), longestMs.get("nginx")))
                    .as("the longest stall in ms")
                    .isLessThan(STALL_LIMIT_MS);
        }
    }

    private static Map<String, Long> takeStalls(Servers servers, Map<String, Long> longestMs) {
        Map<String, Long> now = new TreeMap<>();
        servers.clients.forEach(client -> now.put(client.name, client.takeLongestMs()));
        now.forEach((name, ms) -> longestMs.merge(name, ms, Math::max));
        return now;
    }
}
