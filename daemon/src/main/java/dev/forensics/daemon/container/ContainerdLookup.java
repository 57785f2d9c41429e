package dev.forensics.daemon.container;

import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.manifest.ContainerIdentity;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * A container under containerd's shim. Labels, a pod's annotations and digests are in no file but containerd's own
 * database, so it is asked on its socket. The numbers are those of fields in the two APIs' .proto files.
 */
final class ContainerdLookup {
    private static final String CRI = "io.kubernetes.cri.";

    private final RuntimeSockets sockets;
    private final Monitor shim;

    ContainerdLookup(RuntimeSockets sockets, Monitor shim) {
        this.sockets = sockets;
        this.shim = shim;
    }

    /** Empty for a pod's sandbox, and for a command that was run in a container later. */
    Optional<RunningContainer> find(ProcessId process) {
        // A shim works in its first container's bundle, and serves a whole pod.
        Path bundles = shim.directory().resolve("..");
        return DataDirectory.names(bundles, "").stream()
                .filter(id -> RuntimeFiles.holdsPid(bundles.resolve(id).resolve("init.pid"), process.pid()))
                .findFirst()
                .map(id -> Bundle.read(bundles.resolve(id), id, process))
                .filter(bundle -> !bundle.annotation(CRI + "container-type").equals("sandbox"))
                .map(this::describe);
    }

    private RunningContainer describe(Bundle bundle) {
        String namespace = shim.option("-namespace");
        if (namespace.equals("moby") || namespace.startsWith("moby-")) {
            return DockerLookup.describe(shim, bundle);
        }
        return namespace.equals("k8s.io")
                        && !bundle.annotation(CRI + "sandbox-id").isEmpty()
                ? inPod(bundle)
                : alone(bundle);
    }

    private RunningContainer inPod(Bundle bundle) {
        ProtoMessage status = ask("runtime.v1.RuntimeService/ContainerStatus", bundle.id());
        ProtoMessage pod = ask("runtime.v1.RuntimeService/PodSandboxStatus", bundle.annotation(CRI + "sandbox-id"));
        ProtoMessage podNames = pod.message(2);
        String image = status.message(8).text(1);
        String imageRef = status.text(9);
        return new RunningContainer(
                new ContainerIdentity(
                        "containerd",
                        podNames.text(3),
                        podNames.text(1),
                        podNames.text(2),
                        status.message(2).text(1),
                        bundle.annotation(CRI + "image-name").isEmpty() ? image : bundle.annotation(CRI + "image-name"),
                        imageRef.substring(imageRef.indexOf('@') + 1)),
                bundle.id(),
                bundle.init(),
                status.map(12),
                pod.map(7),
                OptInKeys.among(pod.map(8)),
                bundle.memoryLimit(),
                false);
    }

    private RunningContainer alone(Bundle bundle) {
        ProtoMessage container = ask("containerd.services.containers.v1.Containers/Get", bundle.id());
        Map<String, String> labels = container.map(2);
        String image = container.text(3);
        return bundle.withoutPod(
                "containerd", labels.getOrDefault("nerdctl/name", bundle.id()), image, digestOf(image), labels, false);
    }

    /** A container needs no image, and outlives the name of the one that it has. */
    private String digestOf(String image) {
        return image.isEmpty()
                ? ""
                : askIfKnown("containerd.services.images.v1.Images/Get", image)
                        .map(found -> found.message(3).text(2))
                        .orElse("");
    }

    private ProtoMessage ask(String method, String id) {
        return askIfKnown(method, id).orElseThrow(() -> new ForensicsException("containerd does not know " + id + "."));
    }

    /** Each of these methods takes a name as its first field, and answers with an object as its first. */
    private Optional<ProtoMessage> askIfKnown(String method, String name) {
        return sockets.call(
                        shim.file(shim.option("-address")),
                        shim.option("-namespace"),
                        method,
                        ProtoMessage.ofFirstField(name))
                .map(answer -> ProtoMessage.parse(answer).message(1));
    }
}
