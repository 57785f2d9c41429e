package dev.forensics.daemon.container;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.manifest.ContainerIdentity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RuntimeDataTest {
    @Test
    void dockersFileIsFoundThroughTheMountsOfAnotherContainer(@TempDir Path root) throws IOException {
        String id = "a".repeat(64);
        Files.writeString(root.resolve("config.json"), """
                {"mounts": [{"source": "proc"}, {"source": "/data/containers/OTHER/hosts"}],
                 "linux": {"resources": {"memory": {"limit": 1024}}}}
                """.replace("OTHER", "b".repeat(64)));
        Files.writeString(
                Files.createDirectories(root.resolve("data/containers/" + id)).resolve("config.v2.json"), """
                {"Name": "/web", "Image": "sha256:01",
                 "Config": {"Image": "shop:1", "Labels": {"forensics.dev/record": "true", "tier": "paid"}}}
                """);
        RunningContainer found = DockerLookup.describe(
                new Monitor(false, List.of(), root, root), Bundle.read(root, id, new ProcessId(1, 1)));
        assertThat(found.identity())
                .isEqualTo(new ContainerIdentity("docker", "", "", "", "web", "shop:1", "sha256:01"));
        assertThat(found.labels()).containsEntry("tier", "paid");
        assertThat(found.annotations()).isEqualTo(Map.of(OptInKeys.RECORD, "true"));
        assertThat(found.memoryLimit()).isEqualTo(1024);
    }

    @Test
    void onlySmallRegularFilesAreRead(@TempDir Path folder) throws IOException {
        assertThatThrownBy(() -> RuntimeFiles.json(Path.of("/dev/null"))).isInstanceOf(ForensicsException.class);
        Path file = folder.resolve("init.pid");
        assertThat(RuntimeFiles.holdsPid(Files.writeString(file, "7\n"), 7)).isTrue();
        assertThat(RuntimeFiles.holdsPid(Files.writeString(file, "7" + " ".repeat(64)), 7))
                .isFalse();
    }

    @Test
    void aLongStringIsReadBack() {
        String text = "x".repeat(300);
        assertThat(ProtoMessage.parse(ProtoMessage.ofFirstField(text)).text(1)).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0a", "0a0561", "0affffffffffffffffff01", "08ffffffffffffffffffff", "0b", "0900"})
    void aMalformedAnswerIsRefused(String hex) {
        assertThatThrownBy(() -> ProtoMessage.parse(HexFormat.of().parseHex(hex)))
                .isInstanceOf(ForensicsException.class);
    }
}
