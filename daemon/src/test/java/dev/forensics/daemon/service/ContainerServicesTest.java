package dev.forensics.daemon.service;

import static dev.forensics.daemon.container.Containers.alone;
import static dev.forensics.daemon.container.Containers.inPod;
import static dev.forensics.daemon.container.Containers.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.daemon.config.ContainerPolicy;
import dev.forensics.daemon.config.ServiceConfig;
import dev.forensics.daemon.container.OptInKeys;
import dev.forensics.daemon.container.RunningContainer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContainerServicesTest {
    private static final Map<String, String> ASKS = Map.of(OptInKeys.RECORD, "true");

    private final ContainerServices services = new ContainerServices();
    private ContainerPolicy policy;

    @BeforeEach
    void readPolicy(@TempDir Path folder) throws IOException {
        policy = policy(
                folder,
                "{opt-in: {enabled: true, max-per-namespace: 1}, services: {shop: {container: {image: shop}}}}");
    }

    private List<String> see(RunningContainer... running) {
        return services.update(List.of(running), policy, 0);
    }

    @Test
    void aRestartKeepsTheSelectorAndANewImageDoesNot() {
        see(alone(1, "web", "shop:1", 0));
        ServiceConfig first = services.configOf("shop@web").orElseThrow();
        assertThat(see(alone(1, "web", "shop:1", 0))).isEmpty();
        see();
        assertThat(see(alone(2, "web", "shop:1", 0))).containsExactly("shop@web");
        services.forgetEnded(ContainerServices.KEPT_FOR.toNanos() + 1);
        assertThat(services.configOf("shop@web")).contains(first);
        see(alone(3, "web", "shop:2", 0));
        assertThat(services.configOf("shop@web").orElseThrow().selector()).isNotEqualTo(first.selector());
    }

    @Test
    void namesakesStayApart() {
        RunningContainer later = alone(2, "web", "shop:2", 0);
        assertThat(see(alone(1, "web", "shop:1", 0), later)).hasSize(2).doesNotHaveDuplicates();
        assertThat(see(later)).isEmpty();
    }

    @Test
    void endedContainersDoNotPileUp() {
        see(IntStream.range(0, 100)
                .mapToObj(pid -> alone(pid, "job-" + pid, "shop", 0))
                .toArray(RunningContainer[]::new));
        see();
        services.forgetEnded(1);
        assertThat(services.names()).hasSize(100);
        services.forgetEnded(ContainerServices.KEPT_AT_LEAST.toNanos() + 1);
        assertThat(services.names()).hasSize(ContainerServices.MOST_ENDED);
        services.forgetEnded(ContainerServices.KEPT_FOR.toNanos() + 1);
        assertThat(services.names()).isEmpty();
    }

    @Test
    void oneNamespaceCannotTakeAllPlaces() {
        assertThat(see(inPod(1, "dev", "a", ASKS), inPod(2, "dev", "b", ASKS), inPod(3, "prod", "c", ASKS)))
                .containsExactly("dev~app@a", "prod~app@c");
        assertThat(see(inPod(2, "dev", "b", ASKS), inPod(3, "prod", "c", ASKS))).containsExactly("dev~app@b");
    }
}
