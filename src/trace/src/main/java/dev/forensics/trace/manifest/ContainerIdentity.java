package dev.forensics.trace.manifest;

import com.fasterxml.jackson.annotation.JsonIgnore;

/**
 * Which container a service is. It stays the same when the container restarts. What is unknown or does not apply is
 * empty. Whoever made the container chose this text, so it is escaped wherever it is shown.
 *
 * @param runtime containerd, docker or podman
 * @param namespace the pod's, in Kubernetes
 * @param name the container's, within its pod if it has one
 * @param digest of the image, such as {@code sha256:9f86...}
 */
public record ContainerIdentity(
        String runtime, String namespace, String pod, String podUid, String name, String image, String digest) {
    /** What the services of replicas have in common. Any other service's name is its own kind. */
    public static String kindOf(String service) {
        return service.split("@", 2)[0];
    }

    @JsonIgnore
    public boolean isInPod() {
        return !pod.isEmpty();
    }

    /** Such as {@code prod/cart-0/app}, or the name alone. */
    public String path() {
        return isInPod() ? namespace + "/" + pod + "/" + name : name;
    }
}
