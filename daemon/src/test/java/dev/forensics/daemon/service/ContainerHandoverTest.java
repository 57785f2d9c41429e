package dev.forensics.daemon.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forensics.daemon.config.Config;
import dev.forensics.daemon.config.ConfigReader;
import dev.forensics.daemon.config.ContainerPolicy;
import dev.forensics.daemon.container.Containers;
import dev.forensics.daemon.container.RunningContainer;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.incident.CrashOutcome;
import dev.forensics.daemon.incident.IncidentStore;
import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.trace.manifest.Manifest.Trigger;
import io.micrometer.prometheus.PrometheusConfig;
import io.micrometer.prometheus.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A service passes to another daemon or to another container. {@code bin/test-containers} does this with real rings. */
class ContainerHandoverTest {
    private static final String NAME = "shop@web";
    /** No process has this pid, so nothing is attached. */
    private static final RunningContainer WEB = Containers.alone(Integer.MAX_VALUE, "web", "shop:1", 0);

    private final Queue<Runnable> retries = new ArrayDeque<>();
    private final List<Duration> pauses = new ArrayList<>();
    private ContainerPolicy policy;
    private DataDirectory data;
    private LostRings lost;
    private ServiceRegistry registry;
    private Path ring;
    private int tries;

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        Config config = ConfigReader.read(Files.writeString(folder.resolve("empty.yaml"), "services: {}"));
        policy = Containers.policy(folder, "services: {shop: {container: {image: shop}}}");
        data = DataDirectory.open(folder.resolve("data"));
        Metrics metrics = new Metrics(new PrometheusMeterRegistry(PrometheusConfig.DEFAULT));
        IncidentStore incidents = new IncidentStore(data, config.incidents(), metrics);
        lost = new LostRings(data, incidents, (pause, retry) -> {
            pauses.add(pause);
            retries.add(retry);
        });
        registry = new ServiceRegistry(data, config, incidents, metrics);
        ring = data.rings().resolve(NAME);
    }

    /** The container is found after its service has been made, and before services are told of containers. */
    @Test
    void aRecoveredServiceFollowsAContainerThatNobodyToldItOf() {
        new SavedServiceFile(data, NAME)
                .write(new SavedService(SavedService.THIS_BOOT, Posix.UID, List.of(), false, true));
        registry.recoverServices();
        registry.containers.update(List.of(WEB), policy, System.nanoTime());
        assertThat(registry.reports(service -> true))
                .singleElement()
                .matches(report -> report.name().equals(NAME) && report.container() == null);

        registry.tend();

        await().atMost(Duration.ofMinutes(2))
                .until(() -> WEB.identity()
                        .equals(registry.reports(service -> true).get(0).container()));
        registry.stop();
    }

    private void takeOverWithSuccessAtTry(int successful) throws IOException {
        Files.writeString(Files.createDirectory(ring).resolve("chunks"), "the crash");
        CrashOutcome.Retry retry = writer -> ++tries == successful;
        lost.takeOver(NAME, 1000, new UnstoredCrash.Crash(Trigger.LOST, retry));
    }

    @Test
    void aRingWithAnUnstoredCrashFreesItsNameAndStaysUntilItIsSealed() throws IOException {
        takeOverWithSuccessAtTry(3);

        assertThat(ring).doesNotExist();
        List<String> names = DataDirectory.names(data.lost(), "");
        assertThat(names).singleElement().asString().endsWith("-1000-" + NAME);
        Path kept = data.lost().resolve(names.get(0));
        while (!retries.isEmpty()) {
            assertThat(kept.resolve("chunks")).hasContent("the crash");
            retries.remove().run();
        }
        assertThat(pauses).map(Duration::toSeconds).containsExactly(5L, 10L, 20L);
        assertThat(kept).doesNotExist();
    }

    /** A folder that is away fails the move, as a full disk can. */
    @Test
    void aRingThatCannotBeMovedGetsOneLastTry() throws IOException {
        Files.delete(data.lost());

        takeOverWithSuccessAtTry(1);

        assertThat(tries).isOne();
        assertThat(retries).isEmpty();
    }
}
