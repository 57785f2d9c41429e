package dev.forensics.daemon.config;

import static dev.forensics.daemon.container.Containers.alone;
import static dev.forensics.daemon.container.Containers.inPod;
import static dev.forensics.daemon.container.Containers.policy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.daemon.container.ContainerNames;
import dev.forensics.daemon.container.OptInKeys;
import dev.forensics.daemon.container.RunningContainer;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ContainerPolicyTest {
    private static final Map<String, String> ASKS = Map.of(OptInKeys.RECORD, "true");

    @TempDir
    Path folder;

    private ContainerPolicy entry(String keys) throws IOException {
        return policy(folder, "services: {shop: {" + keys + "}}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            container: {image: example/shop} | docker.io/example/shop:2 | true
            container: {image: example/shop} | example/shopping | false
            container: {image: 'example/shop:1'} | example/shop:2 | false
            container: {image: 'redis:latest'} | docker.io/library/redis | true
            container: {image: docker.io/library/redis} | redis:7 | true
            container: {image: 'host:5000/shop'} | other.io/shop | false
            container: {image: 'shop@sha256:01'} | shop:1 | true
            container: {image: 'shop@sha256:02'} | shop:1 | false
            container: {name: 'w*b-*'} | shop | true
            container: {name: 'web-1*1'} | shop | false
            container: {name: web} | shop | false
            container: {label: tier} | shop | true
            container: {label: {tier: paid}} | shop | true
            container: {label: [tier=paid, zone]} | shop | false
            pod: {namespace: '*'} | shop | false
            """)
    void selectsByAllThatIsGiven(String keys, String image, boolean isSelected) throws IOException {
        assertThat(entry(keys).choose(alone(1, "web-1", image, 0)).isPresent()).isEqualTo(isSelected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            container: {} | it needs one of name, image, label
            container: web | expected entries
            pod: {label: a} | Did you mean labels?
            pod: {labels: {}} | it names no label
            container: {name: ''} | it is empty
            container: {name: a}, unit: b | does not go with container
            """)
    void refusesBadEntries(String keys, String complaint) {
        assertThatThrownBy(() -> entry(keys))
                .isInstanceOf(ForensicsException.class)
                .hasMessageContaining(complaint);
    }

    @Test
    void annotationsCountOnlyWhereTheOperatorAllows() throws IOException {
        RunningContainer pod = inPod(1, "dev-1", "cart-0", ASKS);
        assertThat(ConfigReader.defaults().containers().wantsContainers()).isFalse();
        assertThat(entry("container: {name: other}").choose(pod)).isEmpty();
        assertThat(policy(folder, "opt-in: {enabled: true, namespaces: [prod]}").choose(pod))
                .isEmpty();
        assertThat(policy(folder, "opt-in: {enabled: true, namespaces: ['dev-*']}")
                        .choose(pod)
                        .map(ContainerPolicy.Choice::service))
                .contains("dev-1~app@cart-0");
    }

    @ParameterizedTest
    @CsvSource({"2m,observe,120,observe,0", "30d,exact,300,auto,2", "1ms,auto,10,auto,1", "soon,loud,60,auto,2"})
    void annotationsAreBounded(String window, String mode, long seconds, String chosenMode, int complaints)
            throws IOException {
        ContainerPolicy.Choice choice = policy(folder, "opt-in: {enabled: true, modes: [auto, observe]}")
                .choose(inPod(
                        1,
                        "dev",
                        "cart-0",
                        Map.of(OptInKeys.RECORD, "db, app", OptInKeys.WINDOW, window, OptInKeys.MODE, mode)))
                .orElseThrow();
        assertThat(choice.settings().recorder().window()).hasSeconds(seconds);
        assertThat(choice.settings().recorder().mode().label()).isEqualTo(chosenMode);
        assertThat(choice.complaints()).hasSize(complaints);
    }

    @ParameterizedTest
    @CsvSource({"0,64", "16,1", "256,8", "8192,64"})
    void theArenaIsASmallPartOfTheMemoryLimit(long limitMib, long arenaMib) throws IOException {
        assertThat(entry("container: {name: web}")
                        .choose(alone(1, "web", "shop", limitMib << 20))
                        .map(choice -> choice.settings().recorder().arenaBytes()))
                .contains(arenaMib << 20);
    }

    @Test
    void anyTextGivesASafeNameOfItsOwn() {
        List<String> texts =
                List.of("../../etc", ".._.._etc", "a\n\033[2J", "-rf", "a@b", "x".repeat(300), "x".repeat(301), "");
        assertThat(texts.stream()
                        .map(text ->
                                ContainerNames.optedIn(alone(1, text, text, 0).identity())))
                .doesNotHaveDuplicates()
                .allMatch(ContainerNames::isOne)
                .noneMatch(Config::isServiceName);
    }
}
