package dev.forensics.daemon.container;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.linux.ForensicsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A container of Docker's, from the file that dockerd keeps for it. */
final class DockerLookup {
    /** These mounts show where the data root is. They are another container's if the two share a network. */
    private static final Pattern OWN_MOUNT =
            Pattern.compile("(/.*/containers)/[0-9a-f]{64}/(?:hostname|hosts|resolv\\.conf)");

    private DockerLookup() {}

    static RunningContainer describe(Monitor shim, Bundle bundle) {
        JsonNode stored = RuntimeFiles.json(fileOf(shim, bundle));
        return bundle.withoutPod(
                "docker",
                stored.path("Name").asText("").replaceFirst("^/", ""),
                stored.at("/Config/Image").asText(""),
                stored.path("Image").asText(""),
                RuntimeFiles.strings(stored.at("/Config/Labels")),
                false);
    }

    private static Path fileOf(Monitor shim, Bundle bundle) {
        for (JsonNode mount : bundle.spec().path("mounts")) {
            Matcher source = OWN_MOUNT.matcher(mount.path("source").asText(""));
            if (source.matches()) {
                Path file = shim.file(source.group(1) + "/" + bundle.id() + "/config.v2.json");
                if (Files.isRegularFile(file)) {
                    return file;
                }
            }
        }
        throw new ForensicsException("none of its mounts leads to Docker's config.v2.json.");
    }
}
