package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.RunningDaemon.replayFaithfully;
import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.forensics.tests.support.Replayed;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the daemon of each released format left when it was killed goes on opening. These files are never made again. */
class StoredDataDirectoryTest {
    @ParameterizedTest
    @ValueSource(ints = 1)
    void opensWhole(int version, @TempDir Path directory) throws Exception {
        try (Workbench bench = new Workbench(directory)) {
            Path archive = Workbench.HOME.resolve("tests/fixtures/data-dir-" + version + ".tar.gz");
            assertThat(bench.run(List.of("tar", "--no-same-owner", "-xf", archive.toString()))
                            .status())
                    .isZero();
            List<JsonNode> before = new ArrayList<>();
            for (File facts : directory.resolve("data/catalog").toFile().listFiles()) {
                before.add(new ObjectMapper()
                        .<ObjectNode>readValue(facts, ObjectNode.class)
                        .without("path"));
            }
            RunningDaemon daemon = new RunningDaemon(
                    bench, List.of(), "defaults: {" + RunningDaemon.EXACT + "}\nincidents: {max-age: 36500d}");

            assertThat(before)
                    .hasSize(2)
                    .allSatisfy(facts -> assertThat(daemon.ask(
                                            "GET",
                                            "/incidents/" + facts.get("id").asText())
                                    .json()
                                    .properties())
                            .containsAll(facts.properties()));
            JsonNode crash = daemon.awaitIncident("tour");
            assertThat(crash.get("pinned").asBoolean()).isTrue();
            assertThat(outputOf(crash)).isEqualTo(Files.readString(directory.resolve("tour.out")));

            until("the ring is sealed", () -> daemon.incidents("ticker").size() == 2);
            List<JsonNode> ticker = daemon.incidents("ticker");
            assertThat(ticker)
                    .extracting(incident -> incident.get("trigger").asText())
                    .containsExactly("lost", "snapshot");
            for (JsonNode incident : ticker) {
                assertThat(outputOf(incident))
                        .hasSizeGreaterThan(20)
                        .isSubstringOf(Files.readString(directory.resolve("ticker.out")));
            }

            // This service's ring holds old segments, and now gets new ones.
            Process successor = bench.start(join(daemon.launcher("tour"), "sh", "-c", "read never"));
            daemon.awaitRecording("tour", successor.pid());
            replayFaithfully(daemon.snapshot("tour"));
            assertThat(daemon.log()).doesNotContain("error:", "ignoring");
        }
    }

    private static String outputOf(JsonNode incident) {
        return Replayed.of(Path.of(incident.get("path").asText()))
                .assertFaithful()
                .stdout();
    }
}
