package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.RecordingOptions;
import dev.forensics.replay.ReplayResult;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.Share;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Real services under load. -Dforensics.load=SECONDS lengthens the load, and the window with it. */
class LoadedServerTest {
    private static final Duration LOAD = Duration.ofSeconds(Integer.getInteger("forensics.load", 4));
    private static final Duration WINDOW = LOAD.dividedBy(2);
    private static final Duration SECOND = Duration.ofSeconds(1);

    private static final int MOST_EXTRA_SECONDS = 60;

    @TempDir
    Path directory;

    static Stream<KnownServers> services() {
        return Workloads.chosen(KnownServers.ofThisRun());
    }

    /** A master with workers, and threads. Redis and the languages' runtimes start under the recorder in other tests. */
    static Stream<KnownServers> servicesFromTheStart() {
        return services()
                .filter(kind -> Share.IS_WHOLE || kind == KnownServers.NGINX || kind == KnownServers.MEMCACHED);
    }

    @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
    @MethodSource("services")
    void replaysAWindowUnderLoad(KnownServers kind) throws IOException {
        LoadedServer service = kind.in(Recorded.workIn(directory));
        RecordingOptions options = new RecordingOptions().window(WINDOW).checkpointInterval(SECOND);
        try (Recorded run = new Recorded(directory, options, service.prepare())) {
            ReplayResult result = serveAndReplay(service, run, LOAD, LoadedServerTest::hasEvicted)
                    .result();
            assertThat(result.fromStart()).as("from the start").isFalse();
            assertThat(result.recordedSeconds()).as("window").isGreaterThanOrEqualTo(WINDOW.toSeconds());
            assertThat(result.checkpointsVerified()).as("checkpoints verified").isPositive();
        }
    }

    @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
    @MethodSource("servicesFromTheStart")
    void replaysFromItsStart(KnownServers kind) throws IOException {
        LoadedServer service = kind.in(Recorded.workIn(directory));
        try (Recorded run = new Recorded(directory, Recorded.whole().checkpointInterval(SECOND), service.prepare())) {
            Replayed replayed =
                    serveAndReplay(service, run, SECOND, any -> run.status().checkpoints() > 1);
            assertThat(replayed.result().fromStart()).as("from the start").isTrue();
            assertThat(replayed.result().checkpointsVerified())
                    .as("checkpoints verified")
                    .isPositive();
            Workloads.assertSameOutput(replayed, run);
        }
    }

    private static boolean hasEvicted(Recorded run) {
        return run.status().ring().firstSegment() > 0;
    }

    private static Replayed serveAndReplay(
            LoadedServer service, Recorded run, Duration load, Predicate<Recorded> isEnough) throws IOException {
        try {
            service.awaitReady();
            long replies = service.load(load);
            // A busy machine takes longer to get going, and to move the window past the start.
            for (int extra = 0; extra < MOST_EXTRA_SECONDS && (replies == 0 || !isEnough.test(run)); extra++) {
                replies += service.load(SECOND);
            }
            assertThat(replies).as("replies").isPositive();
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError("the service failed: " + run.status() + run.warnings() + run.stderr(), e);
        }
        run.recording().signal(service.stopSignal());
        return Workloads.replayToEnd(service.getClass().getSimpleName(), run);
    }
}
