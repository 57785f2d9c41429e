package dev.forensics.daemon.watch;

import dev.forensics.daemon.selector.Lookout;
import dev.forensics.daemon.selector.ProcessSelector;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.sys.Inotify;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;

/** Keeps inotify's watches on the places that the selectors name, as those come and go. */
final class WatchedPlaces {
    private static final Logger LOG = Log.of(WatchedPlaces.class);
    private static final int MOST_PASSES = 8;

    private record Use(ProcessSelector selector, Lookout.Place place) {}

    private final Inotify inotify;
    private final Map<ProcessSelector, Lookout> lookouts = new HashMap<>();
    private final Map<Integer, List<Use>> uses = new HashMap<>();
    private final Map<Integer, Integer> masks = new HashMap<>();
    private boolean hasWarned;

    WatchedPlaces(Inotify inotify) {
        this.inotify = inotify;
    }

    void watchOnly(Set<ProcessSelector> selectors) {
        lookouts.keySet().retainAll(selectors);
        uses.values().forEach(list -> list.removeIf(use -> !selectors.contains(use.selector)));
        selectors.forEach(this::place);
        forgetUnused();
    }

    List<Integer> suspectsOf(ProcessSelector selector) {
        Lookout lookout = lookouts.get(selector);
        return lookout == null ? List.of() : lookout.suspects().get();
    }

    boolean awaitsAnyProgram() {
        return lookouts.values().stream()
                .anyMatch(lookout -> !lookout.programs().isEmpty());
    }

    void forEachAwaiting(String program, Consumer<ProcessSelector> action) {
        lookouts.forEach((selector, lookout) -> {
            if (lookout.programs().contains(program)) {
                action.accept(selector);
            }
        });
    }

    /** A place may change before its watch is set, so this goes on until a second look finds the same. */
    private void place(ProcessSelector selector) {
        List<Integer> before = List.of();
        for (int pass = 0; pass < MOST_PASSES; pass++) {
            Lookout lookout = selector.lookout();
            lookouts.put(selector, lookout);
            uses.values().forEach(list -> list.removeIf(use -> use.selector.equals(selector)));
            List<Integer> watches = new ArrayList<>();
            lookout.places().forEach(place -> watches.add(add(new Use(selector, place))));
            if (watches.equals(before)) {
                return;
            }
            before = watches;
        }
    }

    /** Returns the watch, or an error. */
    private int add(Use use) {
        int watch = inotify.watch(use.place.path(), use.place.mask() | Inotify.GONE | Inotify.ADD_TO_MASK);
        if (watch >= 0) {
            uses.computeIfAbsent(watch, unused -> new ArrayList<>()).add(use);
            masks.merge(watch, use.place.mask(), (old, added) -> old | added);
        } else if (watch == -Errno.ENOSPC && !hasWarned) {
            hasWarned = true;
            LOG.warn(
                    "cannot watch {}, so a start may be noticed late. Raise fs.inotify.max_user_watches.",
                    use.place.path());
        }
        return watch;
    }

    /** An event that nobody wants any more would still wake the daemon. */
    private void forgetUnused() {
        for (int watch : List.copyOf(uses.keySet())) {
            List<Use> left = uses.getOrDefault(watch, List.of());
            int mask = left.stream().mapToInt(use -> use.place.mask()).reduce(0, (all, one) -> all | one);
            if (left.isEmpty()) {
                uses.remove(watch);
                masks.remove(watch);
                inotify.forget(watch);
            } else if (mask != masks.getOrDefault(watch, 0)) {
                masks.put(watch, mask);
                inotify.watch(left.get(0).place.path(), mask | Inotify.GONE);
            }
        }
    }

    /** The selectors that may have a new process. */
    Set<ProcessSelector> takeHints() {
        Set<ProcessSelector> hinted = new HashSet<>();
        Set<ProcessSelector> moved = new HashSet<>();
        for (Inotify.Change change : inotify.read()) {
            if ((change.mask() & Inotify.OVERFLOWED) != 0) {
                moved.addAll(lookouts.keySet());
            }
            for (Use use : uses.getOrDefault(change.watch(), List.of())) {
                int wanted = use.place.names().test(change.name()) ? change.mask() & use.place.mask() : 0;
                if ((change.mask() & Inotify.GONE) != 0 || (wanted & (Inotify.GOT_ENTRY | Inotify.RELINKED)) != 0) {
                    moved.add(use.selector);
                } else if (wanted != 0) {
                    hinted.add(use.selector);
                }
            }
        }
        if (!moved.isEmpty()) {
            moved.forEach(this::place);
            forgetUnused();
        }
        hinted.addAll(moved);
        return hinted;
    }
}
