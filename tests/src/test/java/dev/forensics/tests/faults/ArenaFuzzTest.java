package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random bytes are noticed at once. These are plausible values in single fields, and well-formed requests with wild
 * arguments, which get past that check. Whatever they do to the service, the recorder must go on.
 */
@Timeout(600)
class ArenaFuzzTest {
    private static final int SEEDS = 8 * Integer.getInteger("forensics.faults.scale", 1);
    private static final int CHANGES = 150;
    private static final int SLOTS = 3;
    private static final int LAST_REQUEST = Abi.REQUEST_LEAVE;

    @TempDir
    Path directory;

    static IntStream seeds() {
        return IntStream.rangeClosed(1, SEEDS);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theRecorderOutlivesAnyContent(int seed) throws IOException {
        Random random = new Random(seed * 0x9e3779b97f4a7c15L);
        try (Stage stage = new Stage(directory, Stage.brieflyPatient());
                Puppet next = new Puppet(directory);
                ProcessMemory memory = ProcessMemory.open(stage.puppet.pid)) {
            long[] places =
                    memory.maps().stream().mapToLong(entry -> entry.start()).toArray();
            for (int change = 0; change < CHANGES; change++) {
                switch (seed % 4) {
                    case 0 -> postRequest(memory, random, places);
                    case 1 -> changeField(memory, random, places);
                    case 2 -> changeBuffer(stage.puppet, memory, random, places);
                    default -> inventChild(memory, random, places);
                }
                // This takes the recorder through a turn.
                stage.recorder.status();
                LockSupport.parkNanos(200_000);
            }
            stage.puppet.close();
            stage.awaitNoProcesses();

            stage.recorder.attach(next.pid);
            stage.awaitRecording(next.pid);
            next.check("forks", 3);
            stage.recorder.checkpoint();
            Path incident = directory.resolve("fuzzed.incident");
            stage.recorder.seal(incident, Trigger.SNAPSHOT);

            try (IncidentFile file = IncidentFile.open(incident)) {
                file.verify();
            }
            assertThat(stage.warnings).noneMatch(warning -> warning.contains("internal error"));
        }
    }

    private static long value(Random random, long[] places) {
        return switch (random.nextInt(7)) {
            case 0, 1 -> random.nextInt(6);
            case 2 -> -1 - random.nextInt(3);
            case 3 -> (1L << random.nextInt(Long.SIZE)) - random.nextInt(2);
            case 4 -> places[random.nextInt(places.length)] + random.nextInt(2) * random.nextInt(8192);
            case 5 -> random.nextInt(1 << 20);
            default -> random.nextLong();
        };
    }

    private static long processAt(int slot) {
        return Abi.ARENA_START + Abi.ARENA_AT_PROCESSES + (long) slot * Abi.PROCESS_SIZE;
    }

    private static long groupAt(int slot) {
        return Abi.ARENA_START + Abi.ARENA_AT_GROUPS + (long) slot * Abi.GROUP_SIZE;
    }

    private static void changeField(ProcessMemory memory, Random random, long[] places) {
        long address = switch (random.nextInt(5)) {
            case 0 -> Abi.ARENA_START + random.nextInt(Abi.ARENA_AT_DOORBELL, Abi.ARENA_AT_WATCHED);
            case 1, 2 -> processAt(random.nextInt(SLOTS)) + random.nextInt(Abi.PROCESS_SIZE);
            default -> groupAt(random.nextInt(SLOTS)) + random.nextInt(Abi.GROUP_AT_CLOCKS);
        };
        if (random.nextBoolean()) {
            memory.writeInt(address & -Integer.BYTES, (int) value(random, places));
        } else {
            memory.writeLong(address & -Long.BYTES, value(random, places));
        }
    }

    private static void postRequest(ProcessMemory memory, Random random, long[] places) {
        long box = AgentMemory.LOCAL + Abi.LOCAL_AT_MAILBOX;
        int ticket = random.nextInt();
        // Leaving would end the recording, and an unknown kind would begin a gap, so those are rare.
        int kind = random.nextInt(100) == 0 ? random.nextInt(2 * LAST_REQUEST) : random.nextInt(1, LAST_REQUEST);
        memory.writeInt(box + Abi.MAILBOX_AT_REQUEST, kind);
        memory.writeInt(box + Abi.MAILBOX_AT_THREAD, random.nextInt(4) == 0 ? random.nextInt() : 0);
        for (int argument = 0; argument < 3; argument++) {
            memory.writeLong(box + Abi.MAILBOX_AT_ARGUMENTS + (long) argument * Long.BYTES, value(random, places));
        }
        memory.writeInt(box + Abi.MAILBOX_AT_TICKET, ticket);
        memory.writeInt(processAt(0) + Abi.PROCESS_AT_POSTED_TICKET, ticket);
    }

    /** The links between slices, their numbers and their lengths. */
    private static void changeBuffer(Puppet puppet, ProcessMemory memory, Random random, long[] places)
            throws IOException {
        long slice = Abi.BUFFER_START + (random.nextBoolean() ? Abi.EVENT_BUFFER_AT_FIRST : Abi.EVENT_BUFFER_AT_BLOCKS);
        puppet.check("echo", 1);
        memory.writeInt(slice + (long) random.nextInt(Abi.SLICE_SIZE / Integer.BYTES) * Integer.BYTES, (int)
                value(random, places));
        memory.writeInt(groupAt(0) + Abi.GROUP_AT_SLICES, random.nextInt(3));
    }

    private static void inventChild(ProcessMemory memory, Random random, long[] places) {
        int index = random.nextInt(1, SLOTS);
        long slot = processAt(index);
        for (int at = Abi.PROCESS_AT_GROUP; at < Abi.PROCESS_SIZE; at += Integer.BYTES) {
            memory.writeInt(slot + at, random.nextBoolean() ? random.nextInt(SLOTS) : (int) value(random, places));
        }
        for (int at = 0; at < Abi.GROUP_AT_CLOCKS; at += Integer.BYTES) {
            memory.writeInt(
                    groupAt(index) + at, random.nextBoolean() ? random.nextInt(2) : (int) value(random, places));
        }
        memory.writeInt(Abi.ARENA_START + Abi.ARENA_AT_PROCESS_LIMIT, SLOTS);
        memory.writeInt(slot + Abi.PROCESS_AT_STATE, random.nextInt(Abi.PROCESS_LIVE, Abi.PROCESS_ENDED + 1));
    }
}
