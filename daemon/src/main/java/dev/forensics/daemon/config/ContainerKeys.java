package dev.forensics.daemon.config;

import dev.forensics.daemon.container.ContainerMatch;
import dev.forensics.daemon.selector.SelectorKey;
import dev.forensics.linux.ForensicsException;
import dev.forensics.record.api.RecordingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads {@code container}, {@code pod} and {@code opt-in}. */
final class ContainerKeys {
    static final String CONTAINER = "container";
    static final String POD = "pod";
    static final String OPT_IN = "opt-in";

    private static final List<String> OPT_IN_KEYS =
            List.of("enabled", "namespaces", "max-window", "modes", "max-per-namespace");

    private ContainerKeys() {}

    static boolean selectsContainers(Section service) {
        return service.has(CONTAINER) || service.has(POD);
    }

    static ContainerPolicy read(Section top, Settings defaults, Function<Section, Settings> settingsOf) {
        Section all = top.section("services");
        List<ContainerPolicy.Rule> rules = new ArrayList<>();
        for (String name : all.keys()) {
            Section service = all.section(name);
            if (selectsContainers(service)) {
                ContainerMatch match = match(service);
                for (ContainerPolicy.Rule earlier : rules) {
                    if (earlier.match().equals(match)) {
                        throw all.error(
                                name, "it selects the same containers as " + earlier.name() + ". Keep one of them.");
                    }
                }
                rules.add(new ContainerPolicy.Rule(name, match, settingsOf.apply(service)));
            }
        }
        return new ContainerPolicy(rules, optIn(top.section(OPT_IN).allowing(OPT_IN_KEYS), defaults));
    }

    private static ContainerMatch match(Section service) {
        Stream.concat(Stream.of(SelectorKey.values()).map(SelectorKey::key), Stream.of("user"))
                .filter(service::has)
                .forEach(key -> {
                    throw service.error(key, "it does not go with container or pod. Keep one of them.");
                });
        Section container = part(service, CONTAINER, List.of("name", "image", "label"));
        Section pod = part(service, POD, List.of("namespace", "labels"));
        return new ContainerMatch(
                container.value("name", ContainerKeys::word).orElse(""),
                container.value("image", ContainerKeys::word).orElse(""),
                labels(container, "label"),
                pod.value("namespace", ContainerKeys::word).orElse(""),
                labels(pod, "labels"));
    }

    private static Section part(Section service, String key, List<String> known) {
        Section part = service.section(key).allowing(known);
        if (service.has(key) && part.keys().isEmpty()) {
            throw service.error(
                    key, "it needs one of " + String.join(", ", known) + ". For all, write " + known.get(0) + ": '*'.");
        }
        return part;
    }

    /** A mapping, or KEY and KEY=VALUE alone or in a list. */
    private static List<String> labels(Section section, String key) {
        List<String> labels;
        if (section.isSection(key)) {
            Section pairs = section.section(key);
            labels = pairs.keys().stream()
                    .map(label -> label + "=" + pairs.value(label, text -> text).orElseThrow())
                    .toList();
        } else {
            labels = section.list(key, ContainerKeys::word).orElse(List.of());
        }
        if (section.has(key) && labels.isEmpty()) {
            throw section.error(key, "it names no label. Give one, or remove the key.");
        }
        return labels.stream().sorted().toList();
    }

    private static String word(String text) {
        if (text.isBlank()) {
            throw new ForensicsException("it is empty. Give a value, or remove the key.");
        }
        return text.strip();
    }

    private static OptIn optIn(Section section, Settings defaults) {
        return new OptIn(
                section.value("enabled", Values::flag).orElse(false),
                section.list("namespaces", ContainerKeys::word).orElse(List.of()),
                section.value("max-window", Values.durationFrom(Duration.ofSeconds(1)))
                        .orElse(Duration.ofMinutes(5)),
                section.list("modes", RecordingMode::parse).orElse(List.of(RecordingMode.values())),
                section.value("max-per-namespace", Values::count).orElse(32),
                defaults);
    }
}
