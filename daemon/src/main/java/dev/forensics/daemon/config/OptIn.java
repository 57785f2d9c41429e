package dev.forensics.daemon.config;

import dev.forensics.daemon.container.ContainerMatch;
import dev.forensics.daemon.container.ContainerNames;
import dev.forensics.daemon.container.OptInKeys;
import dev.forensics.daemon.container.RunningContainer;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.trace.manifest.ContainerIdentity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What a container may ask for with annotations. Their author is trusted less than the operator.
 *
 * @param namespaces patterns. If there is any, a container without a pod cannot opt in.
 * @param maxPerNamespace containers without a pod count as one namespace
 */
public record OptIn(
        boolean isEnabled,
        List<String> namespaces,
        Duration maxWindow,
        List<RecordingMode> modes,
        int maxPerNamespace,
        Settings defaults) {
    /** A shorter one would make a quiet service's checkpoints more frequent than the operator chose. */
    private Duration minWindow() {
        Duration least = Collections.max(List.of(
                defaults.recorder().checkpointInterval(),
                defaults.recordAfterTrigger().plusSeconds(1)));
        return Collections.min(List.of(least, defaults.recorder().window()));
    }

    Optional<ContainerPolicy.Choice> choose(RunningContainer container) {
        ContainerIdentity identity = container.identity();
        boolean isAllowed = namespaces.isEmpty()
                || (identity.isInPod()
                        && namespaces.stream().anyMatch(pattern -> ContainerMatch.fits(pattern, identity.namespace())));
        if (!isEnabled || !isAllowed || !asks(container)) {
            return Optional.empty();
        }
        List<String> complaints = new ArrayList<>();
        Settings.Recorder usual = defaults.recorder();
        Duration window = read(
                        container, OptInKeys.WINDOW, text -> bound(Units.parseDuration(text), complaints), complaints)
                .orElse(usual.window());
        RecordingMode mode =
                read(container, OptInKeys.MODE, this::allowedMode, complaints).orElse(usual.mode());
        return Optional.of(new ContainerPolicy.Choice(
                ContainerNames.optedIn(identity), defaults.with(window, mode, usual.arenaBytes()), true, complaints));
    }

    /** With "true", or with its name in a list. */
    private static boolean asks(RunningContainer container) {
        String value =
                container.annotations().getOrDefault(OptInKeys.RECORD, "").strip();
        return value.equalsIgnoreCase("true")
                || Stream.of(value.split(",", -1))
                        .map(String::strip)
                        .anyMatch(name -> !name.isEmpty()
                                && name.equals(container.identity().name()));
    }

    private static <T> Optional<T> read(
            RunningContainer container, String key, Function<String, T> parser, List<String> complaints) {
        try {
            return Optional.ofNullable(container.annotations().get(key)).map(parser);
        } catch (ForensicsException e) {
            complaints.add(key + " is ignored: " + e.getMessage());
            return Optional.empty();
        }
    }

    private Duration bound(Duration asked, List<String> complaints) {
        Duration window = Collections.max(List.of(minWindow(), Collections.min(List.of(asked, maxWindow))));
        if (!window.equals(asked)) {
            complaints.add(
                    OptInKeys.WINDOW + " is out of range, so the window is " + Units.formatDuration(window) + ".");
        }
        return window;
    }

    private RecordingMode allowedMode(String text) {
        RecordingMode mode = RecordingMode.parse(text);
        if (!modes.contains(mode)) {
            throw new ForensicsException(mode.label() + " is not among opt-in.modes.");
        }
        return mode;
    }

    String describe() {
        return "namespaces " + (namespaces.isEmpty() ? "all" : namespaces)
                + ", max-window " + Units.formatDuration(maxWindow)
                + ", modes " + modes.stream().map(RecordingMode::label).toList()
                + ", max-per-namespace " + maxPerNamespace;
    }
}
