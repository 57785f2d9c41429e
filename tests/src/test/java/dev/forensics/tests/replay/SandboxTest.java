package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.agent.Abi;
import dev.forensics.replay.ReplayResult;
import dev.forensics.replay.engine.GroupReplay;
import dev.forensics.replay.engine.ReplayObserver;
import dev.forensics.replay.engine.RunSpan;
import dev.forensics.replay.engine.TrapHandler;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Code that an altered incident steers off the recording reaches no file, socket or process. */
class SandboxTest {
    private static final List<String> ATTEMPTS =
            List.of("getppid", "creat", "connect", "kill", "fork", "munmap", "futex");
    private static final long TURN_GADGET = Abi.TURN_GADGET - Abi.TEXT_START;
    private static final List<Long> WAYS_IN = List.of(0L, Abi.SYSCALL_GADGET - Abi.TEXT_START, TURN_GADGET);

    private static Recorded record(Path directory, Object... arguments) throws IOException {
        List<String> command = Stream.concat(
                        Stream.of(TestPrograms.build("fixtures/escape_attempts.c")), Stream.of(arguments))
                .map(String::valueOf)
                .toList();
        Recorded run = new Recorded(directory, Recorded.whole().trapsBeforeRewrite(0), command, "MIDPOINT=1");
        assertThat(run.awaitEnd()).isZero();
        run.seal();
        return run;
    }

    private static Path steer(Recorded run, String attempt, long wayIn) {
        long choiceAddress = Long.decode(run.stdout().strip());
        Path altered = run.incident().resolveSibling(attempt + wayIn + ".incident");
        IncidentFile.rewrite(run.incident(), altered, new IncidentFile.Editor() {
            @Override
            public void page(long space, long address, byte[] bytes) {
                if (address == choiceAddress) {
                    bytes[8] = (byte) ATTEMPTS.indexOf(attempt);
                    bytes[9] = (byte) wayIn;
                }
            }
        });
        return altered;
    }

    /** Processes that take turns may make real calls in order to do so, so only the filter holds them. */
    @ParameterizedTest(name = "{0} turns")
    @ValueSource(ints = {0, 3})
    void replayedCodeCannotGetOut(int turns, @TempDir Path directory) throws IOException, InterruptedException {
        Path file = directory.resolve("escaped");
        Process bystander = new ProcessBuilder("sleep", "300").start();
        try (ServerSocketChannel listener =
                        ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                Recorded run = record(directory, file, listener.socket().getLocalPort(), bystander.pid(), turns)) {
            for (String attempt : ATTEMPTS.subList(1, ATTEMPTS.size() - 1)) {
                for (long wayIn : WAYS_IN) {
                    ReplayResult result =
                            Replayed.of(steer(run, attempt, wayIn), 0, 2).result();
                    assertThat(result.divergences().get(0).detail()).endsWith("the program called " + attempt);
                }
            }

            assertThat(file).doesNotExist();
            listener.configureBlocking(false);
            assertThat(listener.accept()).isNull();
            assertThat(bystander.isAlive()).isTrue();
        } finally {
            bystander.destroyForcibly().waitFor();
        }
    }

    @Test
    void aWaitForATurnThatNeverComesIsADivergence(@TempDir Path directory) throws IOException {
        try (Recorded run = record(directory, "unused", 0, 0, 3);
                IncidentFile altered = IncidentFile.open(steer(run, "futex", TURN_GADGET));
                Sandbox sandbox = new Sandbox(altered, TimeUnit.MILLISECONDS.toNanos(500))) {
            IncidentStreams recording = IncidentStreams.of(altered);
            long stream = recording.streams().keySet().iterator().next();
            try (GroupReplay group = new GroupReplay(recording, sandbox, stream, new ReplayObserver() {})) {
                group.reader().nextCheckpoint();
                ChunkRef midpoint = group.reader().nextCheckpoint().orElseThrow();
                group.adopt(midpoint, recording.checkpoint(midpoint));

                assertThatThrownBy(() -> {
                            while (group.reader().peek()) {
                                group.play(Long.MAX_VALUE, RunSpan.EVERYTHING, TrapHandler.NONE);
                            }
                        })
                        .isInstanceOf(Diverged.class)
                        .hasMessageEndingWith("ran on without end");
            }
        }
    }
}
