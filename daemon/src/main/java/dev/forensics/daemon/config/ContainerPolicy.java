package dev.forensics.daemon.config;

import dev.forensics.daemon.container.ContainerMatch;
import dev.forensics.daemon.container.ContainerNames;
import dev.forensics.daemon.container.RunningContainer;
import dev.forensics.daemon.memory.ContainerRoom;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Which containers are recorded, and how.
 *
 * @param rules in the order of the file. The first that matches counts, and the container's annotations then do not.
 */
public record ContainerPolicy(List<Rule> rules, OptIn optIn) {
    /** An entry under {@code services} with {@code container} or {@code pod}. */
    public record Rule(String name, ContainerMatch match, Settings settings) {}

    /** {@code complaints} are about annotations that were not followed. */
    public record Choice(String service, Settings settings, boolean hasOptedIn, List<String> complaints) {}

    public boolean wantsContainers() {
        return optIn.isEnabled() || !rules.isEmpty();
    }

    public boolean needsLabels() {
        return rules.stream().anyMatch(rule -> !rule.match.labels().isEmpty());
    }

    public Optional<Choice> choose(RunningContainer container) {
        return rules.stream()
                .filter(rule -> rule.match.matches(container))
                .findFirst()
                .map(rule -> new Choice(
                        ContainerNames.selected(rule.name, container.identity()), rule.settings, false, List.of()))
                .or(() -> optIn.choose(container))
                .map(choice -> within(choice, container.memoryLimit()));
    }

    private static Choice within(Choice choice, long memoryLimit) {
        Settings.Recorder asked = choice.settings.recorder();
        Settings settings = choice.settings.with(
                asked.window(), asked.mode(), ContainerRoom.arenaWithin(memoryLimit, asked.arenaBytes()));
        return new Choice(choice.service, settings, choice.hasOptedIn, choice.complaints);
    }

    List<String> describe() {
        List<String> lines = new ArrayList<>();
        rules.forEach(rule -> lines.add("service " + rule.name + ": " + rule.match.describe()
                + (rule.settings.equals(optIn.defaults()) ? "" : ", " + rule.settings.describe())));
        if (optIn.isEnabled()) {
            lines.add("opt-in: " + optIn.describe());
        }
        return lines;
    }
}
