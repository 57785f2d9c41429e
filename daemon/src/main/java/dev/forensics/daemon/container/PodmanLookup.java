package dev.forensics.daemon.container;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;

/** A container of Podman's. Its storage has all but the labels, for which Podman's API is asked if a selector needs them. */
final class PodmanLookup {
    private static final Logger LOG = Log.of(PodmanLookup.class);
    private static final String SOCKET = "/run/podman/podman.sock";

    private final RuntimeSockets sockets;
    private boolean hasWarned;

    PodmanLookup(RuntimeSockets sockets) {
        this.sockets = sockets;
    }

    /** Empty for a pod's sandbox, for a command that was run in a container later, and under CRI-O. */
    Optional<RunningContainer> find(Monitor conmon, ProcessId process, boolean needsLabels) {
        if (conmon.arguments().contains("--exec-process-spec")
                || !RuntimeFiles.holdsPid(conmon.file(conmon.option("-p")), process.pid())) {
            return Optional.empty();
        }
        // ROOT/DRIVER-containers/ID/userdata
        Path directory = conmon.file(conmon.option("-b"));
        Bundle bundle = Bundle.read(directory, conmon.option("-c"), process);
        if (!bundle.annotation("io.container.manager").equals("libpod")
                || bundle.annotation("io.kubernetes.cri-o.ContainerType").equals("sandbox")) {
            return Optional.empty();
        }
        Path containers = directory.resolve("../..").normalize();
        Path images = Path.of(containers.toString().replaceFirst("-containers$", "-images"));
        JsonNode stored = entry(
                bundle.id(), containers.resolve("containers.json"), containers.resolve("volatile-containers.json"));
        JsonNode metadata = RuntimeFiles.json(
                stored.path("metadata").asText("{}").getBytes(StandardCharsets.UTF_8), "Podman's metadata");
        String imageId = stored.path("image").asText("");
        Optional<Map<String, String>> labels = needsLabels ? labelsOf(conmon, bundle.id()) : Optional.of(Map.of());
        return Optional.of(bundle.withoutPod(
                "podman",
                conmon.option("-n"),
                metadata.path("image-name").asText(""),
                entry(imageId, images.resolve("images.json"))
                        .path("digest")
                        .asText(imageId.isEmpty() ? "" : "sha256:" + imageId),
                labels.orElse(Map.of()),
                labels.isEmpty()));
    }

    /** A container that was run with {@code --rootfs} has none. */
    private static JsonNode entry(String id, Path... lists) {
        for (Path list : Stream.of(lists).filter(Files::exists).toList()) {
            for (JsonNode entry : RuntimeFiles.json(list)) {
                if (entry.path("id").asText("").equals(id)) {
                    return entry;
                }
            }
        }
        return MissingNode.getInstance();
    }

    private Optional<Map<String, String>> labelsOf(Monitor conmon, String id) {
        try {
            byte[] answer = sockets.get(conmon.file(SOCKET), "/containers/" + id + "/json");
            hasWarned = false;
            return Optional.of(RuntimeFiles.strings(
                    RuntimeFiles.json(answer, "Podman's answer").at("/Config/Labels")));
        } catch (ForensicsException e) {
            if (!hasWarned) {
                LOG.warn(
                        "Podman's containers cannot be selected by label until podman.socket is started: {}",
                        Failures.reason(e));
            }
            hasWarned = true;
            return Optional.empty();
        }
    }
}
