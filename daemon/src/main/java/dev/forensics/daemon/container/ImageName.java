package dev.forensics.daemon.container;

/** {@code REGISTRY/REPOSITORY:TAG@DIGEST}. A part that is left out is empty. */
public record ImageName(String registry, String repository, String tag, String digest) {
    private static final String DOCKER_HUB = "docker.io";

    public static ImageName parse(String text) {
        String[] pinned = text.split("@", 2);
        String rest = pinned[0];
        String first = rest.substring(0, Math.max(0, rest.indexOf('/')));
        String registry = first.contains(".") || first.contains(":") || first.equals("localhost") ? first : "";
        String[] tagged =
                rest.substring(registry.isEmpty() ? 0 : registry.length() + 1).split(":", 2);
        boolean isOnHub = registry.isEmpty() || registry.equals(DOCKER_HUB);
        return new ImageName(
                registry,
                isOnHub ? tagged[0].replaceFirst("^library/", "") : tagged[0],
                tagged.length == 1 ? "" : tagged[1],
                pinned.length == 1 ? "" : pinned[1]);
    }

    /** As a pattern, in which a part that is left out means any. */
    boolean means(ImageName image, String imageDigest) {
        return (registry.isEmpty()
                        || ContainerMatch.fits(registry, image.registry.isEmpty() ? DOCKER_HUB : image.registry))
                && ContainerMatch.fits(repository, image.repository)
                && (tag.isEmpty()
                        || ContainerMatch.fits(
                                tag, image.tag.isEmpty() && image.digest.isEmpty() ? "latest" : image.tag))
                && (digest.isEmpty() || digest.equals(imageDigest) || digest.equals(image.digest));
    }
}
