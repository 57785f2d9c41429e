package dev.forensics.daemon.container;

import dev.forensics.trace.manifest.ContainerIdentity;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What {@code container:} and {@code pod:} ask of a container. All of it must hold, and what is empty asks nothing.
 *
 * @param labels each is {@code KEY} or {@code KEY=VALUE}, as in {@code podLabels}
 */
public record ContainerMatch(String name, String image, List<String> labels, String namespace, List<String> podLabels) {
    public boolean matches(RunningContainer container) {
        ContainerIdentity identity = container.identity();
        return (name.isEmpty() || fits(name, identity.name()))
                && (image.isEmpty()
                        || ImageName.parse(image).means(ImageName.parse(identity.image()), identity.digest()))
                && hasAll(labels, container.labels())
                && (namespace.isEmpty() || (identity.isInPod() && fits(namespace, identity.namespace())))
                && hasAll(podLabels, container.podLabels());
    }

    private static boolean hasAll(List<String> wanted, Map<String, String> labels) {
        return wanted.stream()
                .map(label -> label.split("=", 2))
                .allMatch(parts ->
                        parts.length == 1 ? labels.containsKey(parts[0]) : parts[1].equals(labels.get(parts[0])));
    }

    /** A star in the pattern stands for any text. */
    public static boolean fits(String pattern, String text) {
        String[] parts = pattern.split("\\*", -1);
        if (parts.length == 1 || !text.startsWith(parts[0])) {
            return pattern.equals(text);
        }
        int at = parts[0].length();
        for (int part = 1; part < parts.length - 1; part++) {
            int found = text.indexOf(parts[part], at);
            if (found < 0) {
                return false;
            }
            at = found + parts[part].length();
        }
        return text.substring(at).endsWith(parts[parts.length - 1]);
    }

    public String describe() {
        List<String> words = new ArrayList<>();
        add(words, "name", name);
        add(words, "image", image);
        add(words, "label", String.join(" and ", labels));
        add(words, "namespace", namespace);
        add(words, "pod label", String.join(" and ", podLabels));
        return "each container with " + String.join(", ", words);
    }

    private static void add(List<String> words, String key, String value) {
        if (!value.isEmpty()) {
            words.add(key + " " + value);
        }
    }
}
