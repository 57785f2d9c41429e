package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.AgentMemory;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A worker is as separate from its master as without the recorder. The tests act through the worker's own memory. */
@Timeout(300)
class SeparationTest {
    private static final String SECRET = "correct horse battery staple;";
    private static final long GROUP = Abi.ARENA_START + Abi.ARENA_AT_GROUPS;
    private static final long MASTER_SLOT = Abi.ARENA_START + Abi.ARENA_AT_PROCESSES;

    @TempDir
    Path directory;

    private static List<String> mappingsWithSecret(int pid) {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            return memory.maps().stream()
                    .filter(entry -> new String(
                                    memory.read(entry.start(), (int) entry.length()), StandardCharsets.ISO_8859_1)
                            .contains(SECRET))
                    .map(MapsEntry::name)
                    .toList();
        }
    }

    /** A mapping can be grown to the whole of its file, so no file but the arena may be common. */
    private static List<Long> sharedFilesOfAgent(int pid) {
        return MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .filter(entry -> entry.shared() && !AgentMemory.PROGRAM_ADDRESSES.contains(entry.start()))
                .filter(entry -> entry.start() != Abi.ARENA_START)
                .map(MapsEntry::inode)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aWorkerHasNoneOfItsMastersInput(int sharesMemory) throws IOException {
        Files.writeString(directory.resolve("secret"), SECRET.repeat(500));
        try (Stage stage = new Stage(directory, Stage.brieflyPatient())) {
            stage.puppet.ask("secret", 0);
            int worker = (int) stage.puppet.ask("idler", sharesMemory);
            stage.awaitRecording(stage.puppet.pid, worker);
            stage.puppet.ask("secret", 0);

            assertThat(mappingsWithSecret(stage.puppet.pid)).as("the master's").isNotEmpty();
            assertThat(mappingsWithSecret(worker)).isEmpty();
            assertThat(sharedFilesOfAgent(worker)).doesNotContainAnyElementsOf(sharedFilesOfAgent(stage.puppet.pid));
            stage.assertResumes(stage.puppet.pid, worker);
        }
    }

    private interface Work {
        void run() throws IOException;
    }

    private static void repeatingDuring(IntConsumer mischief, Work work) throws IOException {
        AtomicBoolean isDone = new AtomicBoolean();
        mischief.accept(0);
        CompletableFuture<Void> meddler = CompletableFuture.runAsync(
                () -> {
                    for (int round = 1; !isDone.get(); round++) {
                        mischief.accept(round);
                        LockSupport.parkNanos(50_000);
                    }
                },
                task -> new Thread(task).start());
        try {
            work.run();
        } finally {
            isDone.set(true);
            meddler.join();
        }
    }

    @Test
    void aTokenThatSeemsToMoveForEverDoesNotHoldTheMaster() throws IOException {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient());
                ProcessMemory worker = ProcessMemory.open((int) stage.puppet.ask("idler", 1))) {
            repeatingDuring(
                    round -> {
                        worker.writeInt(GROUP + Abi.GROUP_AT_TOKEN, Abi.MAX_PROCESSES);
                        worker.writeInt(GROUP + Abi.GROUP_AT_HANDOVERS, round);
                        worker.writeInt(GROUP + Abi.GROUP_AT_STATE, Abi.GROUP_EXACT);
                    },
                    () -> {
                        stage.puppet.check("echo", 1);
                        stage.puppet.check("echo", 2);
                    });
        }
    }

    @Test
    void aTokenThatIsAlwaysFreeCostsAtMostTheRecording() throws IOException {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient().trapsBeforeRewrite(1));
                ProcessMemory worker = ProcessMemory.open((int) stage.puppet.ask("idler", 1))) {
            repeatingDuring(round -> worker.writeInt(GROUP + Abi.GROUP_AT_TOKEN, Abi.TOKEN_FREE), () -> {
                stage.puppet.check("contend", 3);
                for (int round = 0; round < 3; round++) {
                    stage.puppet.check("read", 1);
                    stage.recorder.checkpoint();
                }
                stage.puppet.check("contend", 0);
            });
        }
    }

    @Test
    void aWorkerCannotAskInItsMastersName() throws IOException {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient())) {
            int pid = (int) stage.puppet.ask("idler", 0);
            stage.awaitRecording(stage.puppet.pid, pid);
            try (ProcessMemory worker = ProcessMemory.open(pid)) {
                long mailbox = AgentMemory.LOCAL + Abi.LOCAL_AT_MAILBOX;
                worker.writeInt(mailbox + Abi.MAILBOX_AT_REQUEST, Abi.REQUEST_LEAVE);
                for (int ticket = 1; ticket < 100; ticket++) {
                    worker.writeInt(mailbox + Abi.MAILBOX_AT_TICKET, ticket);
                    worker.writeInt(MASTER_SLOT + Abi.PROCESS_AT_POSTED_TICKET, ticket);
                    stage.recorder.status();
                }
            }
            stage.assertResumes(stage.puppet.pid, pid);
            assertThat(stage.switches).doesNotContain(ObserveReason.UNSUPPORTED);
        }
    }
}
