package dev.forensics.daemon.service;

import dev.forensics.daemon.config.ContainerPolicy;
import dev.forensics.daemon.config.ServiceConfig;
import dev.forensics.daemon.container.ContainerNames;
import dev.forensics.daemon.container.RunningContainer;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.daemon.selector.ContainerSelector;
import dev.forensics.linux.log.Log;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;

/** The services that containers should have now. One outlives its container for a while, since that may restart. */
final class ContainerServices {
    /** Kubernetes waits up to five minutes before a restart. */
    static final Duration KEPT_FOR = Duration.ofMinutes(6);
    /** Its recorder must have seen the end, however many others have ended. */
    static final Duration KEPT_AT_LEAST = Duration.ofSeconds(5);

    static final int MOST_ENDED = 32;

    private static final Logger LOG = Log.of(ContainerServices.class);
    private static final int MOST_SELECTED = 256;
    private static final int MOST_OPTED_IN = 128;

    private final Map<String, ServiceConfig> configs = new HashMap<>();
    private final Map<String, ContainerSelector> selectors = new HashMap<>();
    private final Map<String, Long> endedNs = new HashMap<>();
    private final Set<ProcessId> refused = new HashSet<>();

    synchronized Optional<ServiceConfig> configOf(String name) {
        return Optional.ofNullable(configs.get(name));
    }

    synchronized Set<String> names() {
        return Set.copyOf(configs.keySet());
    }

    /** {@code running} has the oldest first, so that none loses its place to a newcomer. Returns the services that changed. */
    synchronized List<String> update(List<RunningContainer> running, ContainerPolicy policy, long nowNs) {
        Set<ProcessId> inits = running.stream().map(RunningContainer::init).collect(Collectors.toSet());
        refused.retainAll(inits);
        Set<String> live = new HashSet<>();
        List<String> changed = new ArrayList<>();
        Places places = new Places(policy.optIn().maxPerNamespace());
        for (RunningContainer container : running) {
            policy.choose(container)
                    .filter(choice -> admit(container, choice, places))
                    .ifPresent(choice -> {
                        String name = nameFor(container, choice.service(), live);
                        live.add(name);
                        if (assign(name, container, choice)) {
                            changed.add(name);
                        }
                    });
        }
        endedNs.keySet().removeAll(live);
        Map.copyOf(selectors).forEach((name, selector) -> {
            if (live.contains(name)) {
                return;
            } else if (inits.contains(selector.latest().init())) {
                // It runs on, and is no longer selected under this name.
                remove(name);
            } else {
                endedNs.putIfAbsent(name, nowNs);
            }
        });
        return changed;
    }

    /** Those that opt in have places of their own, and so cannot crowd out what the operator selects. */
    private static final class Places {
        private final int perNamespace;
        private final Map<String, Integer> optedIn = new HashMap<>();
        private int allOptedIn;
        private int selected;

        Places(int perNamespace) {
            this.perNamespace = perNamespace;
        }

        boolean take(ContainerPolicy.Choice choice, String namespace) {
            return choice.hasOptedIn()
                    ? optedIn.merge(namespace, 1, Integer::sum) <= perNamespace && ++allOptedIn <= MOST_OPTED_IN
                    : ++selected <= MOST_SELECTED;
        }
    }

    private boolean admit(RunningContainer container, ContainerPolicy.Choice choice, Places places) {
        boolean isAdmitted = places.take(choice, container.identity().namespace());
        if (!isAdmitted && refused.add(container.init())) {
            LOG.warn(
                    "{} is not recorded, because too many containers {}",
                    choice.service(),
                    choice.hasOptedIn() ? "have opted in" : "are selected");
        }
        return isAdmitted;
    }

    private String nameFor(RunningContainer container, String usual, Set<String> live) {
        String apart = ContainerNames.apart(usual, container.identity());
        return live.contains(usual) || selectors.containsKey(apart) ? apart : usual;
    }

    /** True if that changes anything. */
    private boolean assign(String name, RunningContainer container, ContainerPolicy.Choice choice) {
        ContainerSelector selector = selectors.get(name);
        boolean hasStarted = selector == null || !selector.latest().init().equals(container.init());
        if (selector == null || !selector.latest().identity().equals(container.identity())) {
            selector = new ContainerSelector(container);
            selectors.put(name, selector);
        }
        selector.follow(container);
        ServiceConfig config = new ServiceConfig(selector, null, choice.settings());
        boolean isNew = !config.equals(configs.put(name, config));
        if (isNew) {
            choice.complaints().forEach(complaint -> LOG.warn("{}: {}", name, complaint));
        }
        return isNew || hasStarted;
    }

    synchronized void forgetEnded(long nowNs) {
        List<Map.Entry<String, Long>> newestFirst = Map.copyOf(endedNs).entrySet().stream()
                .sorted(Comparator.comparingLong(ended -> nowNs - ended.getValue()))
                .toList();
        for (int place = 0; place < newestFirst.size(); place++) {
            if (nowNs - newestFirst.get(place).getValue() > (place < MOST_ENDED ? KEPT_FOR : KEPT_AT_LEAST).toNanos()) {
                remove(newestFirst.get(place).getKey());
            }
        }
    }

    private void remove(String name) {
        configs.remove(name);
        selectors.remove(name);
        endedNs.remove(name);
    }
}
