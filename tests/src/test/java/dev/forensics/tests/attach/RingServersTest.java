package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.workloads.KnownServers;
import dev.forensics.tests.workloads.LoadedServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A server that has a live io_uring when it is attached, and is not from Debian. Only bin/test-long runs it. */
class RingServersTest {
    private static final Duration LOAD = Duration.ofSeconds(2);

    static Stream<KnownServers> servers() {
        return KnownServers.ofThisRun().filter(KnownServers.ECHO::equals);
    }

    @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
    @MethodSource("servers")
    void loseNoAnswerAndNeverDiverge(KnownServers kind, @TempDir Path directory) throws IOException {
        Path work = Recorded.workIn(directory);
        LoadedServer service = kind.in(work);
        try (Target server = new Target(work, service.prepare().toArray(String[]::new));
                Attached attached = new Attached(directory)) {
            service.awaitReady();
            assertThat(service.load(LOAD)).isPositive();
            attached.attach((int) server.first().pid());
            assertThat(service.load(LOAD)).isPositive();
            // Its ring of buffers is older than the agent, so it is observed from its first request on.
            Replayed.of(attached.snapshot()).assertExactStretchesFaithful();
            assertThat(service.load(LOAD)).isPositive();
        }
    }
}
