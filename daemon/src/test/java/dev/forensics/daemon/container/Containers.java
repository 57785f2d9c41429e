package dev.forensics.daemon.container;

import dev.forensics.daemon.config.ConfigReader;
import dev.forensics.daemon.config.ContainerPolicy;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.trace.manifest.ContainerIdentity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Made-up containers, for what is decided about them. */
public final class Containers {
    private Containers() {}

    public static RunningContainer inPod(int pid, String namespace, String pod, Map<String, String> annotations) {
        return new RunningContainer(
                new ContainerIdentity("containerd", namespace, pod, "uid", "app", "example/cart:1", "sha256:01"),
                "id-" + pid,
                new ProcessId(pid, pid),
                Map.of(),
                Map.of("app", "cart"),
                annotations,
                0,
                false);
    }

    public static RunningContainer alone(int pid, String name, String image, long memoryLimit) {
        return new RunningContainer(
                new ContainerIdentity("docker", "", "", "", name, image, "sha256:01"),
                "id-" + pid,
                new ProcessId(pid, pid),
                Map.of("tier", "paid"),
                Map.of(),
                Map.of(),
                memoryLimit,
                false);
    }

    public static ContainerPolicy policy(Path folder, String yaml) throws IOException {
        return ConfigReader.read(Files.writeString(folder.resolve("forensics.yaml"), yaml))
                .containers();
    }
}
