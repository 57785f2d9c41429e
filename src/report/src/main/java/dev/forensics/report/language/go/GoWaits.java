package dev.forensics.report.language.go;

import dev.forensics.debug.events.Quoting;
import dev.forensics.linux.elf.ElfSymbol;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Who waits for whom. Go notes no owner of a lock, so the holder is the goroutine that has deferred its unlocking, or
 * else the one that a replay shows to take it. A group's members are those that have deferred {@code Done}. At a
 * channel's other end can be whoever still refers to it.
 */
final class GoWaits {
    private static final String READ_UNLOCK = "sync.(*RWMutex).RUnlock";
    private static final Set<String> RELEASES =
            Set.of("sync.(*Mutex).Unlock", "sync.(*RWMutex).Unlock", READ_UNLOCK, "sync.(*WaitGroup).Done");
    private static final Map<String, String> OTHER_WAITS = Map.of(
            "runtime.netpollblock", "for the network",
            "time.Sleep", "in time.Sleep",
            "sync.(*Cond).Wait", "on a sync.Cond",
            "runtime.block", "for ever, in a select without cases");
    private static final int LOCKED = 1;
    private static final int MOST_NAMED = 4;

    private final GoScheduler scheduler;
    private final Map<Long, Goroutine> byId = new HashMap<>();

    // From the address of a lock, a group or a channel to the numbers of goroutines.
    private final Map<Long, SortedSet<Long>> releasers = new HashMap<>();
    private final Map<Long, SortedSet<Long>> readers = new HashMap<>();
    private final Map<Long, SortedSet<Long>> users = new HashMap<>();
    private final Map<Long, List<Long>> notWaiting = new HashMap<>();

    /** The same for the locks that are asked for and have no holder with a deferred unlock. */
    private final Map<Long, Long> takers = new HashMap<>();

    /** The goroutines that somebody waits for. */
    private final Set<Long> awaitedHolders = new HashSet<>();

    GoWaits(GoScheduler scheduler, List<Goroutine> goroutines) {
        this.scheduler = scheduler;
        goroutines.forEach(goroutine -> byId.put(goroutine.id(), goroutine));
        Set<Long> awaited = goroutines.stream()
                .flatMap(goroutine -> goroutine.waits().stream())
                .map(GoBlocking::address)
                .collect(Collectors.toSet());
        for (Goroutine goroutine : awaited.isEmpty() ? List.<Goroutine>of() : goroutines) {
            // Wait gives up the lock of its condition.
            boolean holdsLocks = !GoBlocking.isIn(goroutine.compiled(), "sync.(*Cond).Wait");
            GoDefers.of(scheduler, goroutine).stream()
                    .filter(call -> holdsLocks && RELEASES.contains(call.function()))
                    .forEach(call -> {
                        note(releasers, call.receiver(), goroutine);
                        if (call.function().equals(READ_UNLOCK)) {
                            note(readers, call.receiver(), goroutine);
                        }
                    });
            goroutine.compiled().stream()
                    .flatMap(frame -> frame.livePointers(scheduler.view()).stream())
                    .filter(pointer -> awaited.contains(pointer)
                            && goroutine.waits().stream().noneMatch(wait -> wait.address() == pointer))
                    .forEach(pointer -> note(users, pointer, goroutine));
        }
        // A writer that waits for readers has the RWMutex's own mutex.
        goroutines.forEach(goroutine -> goroutine.waits().stream()
                .filter(wait -> wait.kind() == GoBlocking.Kind.WRITE_LOCK)
                .forEach(wait -> takers.put(wait.address(), goroutine.id())));
        goroutines.stream()
                .flatMap(goroutine -> goroutine.waits().stream())
                .filter(wait -> wait.kind() == GoBlocking.Kind.MUTEX || wait.kind() == GoBlocking.Kind.READ_LOCK)
                .map(GoBlocking::address)
                .distinct()
                .filter(lock -> !takers.containsKey(lock)
                        && releasersThatDoNotWait(lock).isEmpty())
                .forEach(lock -> takerOf(lock).ifPresent(id -> takers.put(lock, id)));
        awaitedHolders.addAll(takers.values());
        awaited.forEach(address -> awaitedHolders.addAll(releasers.getOrDefault(address, new TreeSet<>())));
    }

    /** One that waits for a lock it has deferred to unlock may have let go of it in between. */
    private List<Long> releasersThatDoNotWait(long lock) {
        return notWaiting.computeIfAbsent(
                lock,
                unused -> releasers.getOrDefault(lock, new TreeSet<>()).stream()
                        .filter(id -> Objects.requireNonNull(byId.get(id)).waits().stream()
                                .noneMatch(wait -> wait.address() == lock))
                        .toList());
    }

    /** An RWMutex begins with the mutex that its writer holds. */
    private Optional<Long> takerOf(long lock) {
        return scheduler
                .view()
                .locks()
                .takerOf(lock, LOCKED, (then, thread) -> {
                    GoScheduler earlier = new GoScheduler(scheduler.program(), then);
                    return earlier.id(earlier.word(earlier.recordOf(thread), "m.curg"));
                })
                .filter(id -> id != 0);
    }

    private static void note(Map<Long, SortedSet<Long>> index, long address, Goroutine goroutine) {
        index.computeIfAbsent(address, unused -> new TreeSet<>()).add(goroutine.id());
    }

    /** The words after "waits". */
    Optional<String> describe(Goroutine goroutine) {
        if (!goroutine.waits().isEmpty()) {
            return Optional.of(goroutine.waits().stream()
                            .limit(MOST_NAMED)
                            .map(wait -> describe(wait, goroutine))
                            .collect(Collectors.joining(", or "))
                    + (goroutine.waits().size() > MOST_NAMED ? ", or for others" : "")
                    + (isInCycle(goroutine) ? ", in a deadlock" : ""));
        }
        return OTHER_WAITS.entrySet().stream()
                .filter(wait -> scheduler.status(goroutine.address()) == GoScheduler.WAITING
                        && GoBlocking.isIn(goroutine.compiled(), wait.getKey()))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    private String describe(GoBlocking wait, Goroutine waiter) {
        if (wait.address() == 0) {
            return "for ever, " + wait.kind().words.replace("the", "a nil");
        }
        String what = wait.kind().words + " at " + place(wait.address());
        Collection<Long> holders = holdersOf(wait, waiter);
        if (!holders.isEmpty()) {
            return what
                    + (wait.kind().isLock() ? ", held by " : ", which counts ")
                    + names(holders)
                    + (byId.keySet().containsAll(holders) ? "" : ", which has ended");
        }
        Collection<Long> others = users.getOrDefault(wait.address(), new TreeSet<>());
        return what
                + (wait.kind().isLock() ? ", whose holder is not known" : "")
                + (others.isEmpty()
                        ? ""
                        : (wait.kind().isLock() ? ", and which" : ", which") + " is in use by " + names(others));
    }

    private Collection<Long> holdersOf(GoBlocking wait, Goroutine waiter) {
        if (wait.kind() == GoBlocking.Kind.MUTEX || wait.kind() == GoBlocking.Kind.READ_LOCK) {
            Long taker = takers.get(wait.address());
            return taker != null ? List.of(taker) : releasersThatDoNotWait(wait.address());
        }
        // No replay tells readers or members apart. The waiter itself counts only if there is no other.
        SortedSet<Long> all = (wait.kind() == GoBlocking.Kind.WRITE_LOCK ? readers : releasers)
                .getOrDefault(wait.address(), new TreeSet<>());
        return all.size() > 1 && all.contains(waiter.id())
                ? all.stream().filter(id -> id != waiter.id()).toList()
                : all;
    }

    boolean isInCycle(Goroutine start) {
        if (!awaitedHolders.contains(start.id())) {
            return false;
        }
        Set<Long> seen = new HashSet<>();
        Deque<Goroutine> open = new ArrayDeque<>(List.of(start));
        while (!open.isEmpty() && !seen.contains(start.id())) {
            Goroutine waiter = open.pop();
            waiter.waits().stream()
                    .flatMap(wait -> holdersOf(wait, waiter).stream())
                    .filter(seen::add)
                    .flatMap(id -> Stream.ofNullable(byId.get(id)))
                    .forEach(open::push);
        }
        return seen.contains(start.id());
    }

    private String place(long address) {
        return Quoting.hex(address)
                + scheduler
                        .table()
                        .module
                        .symbolAt(address)
                        .map(symbol -> " (" + offsetIn(symbol, address) + ")")
                        .orElse("");
    }

    private static String offsetIn(ElfSymbol symbol, long address) {
        return symbol.name() + (address == symbol.address() ? "" : "+" + (address - symbol.address()));
    }

    private static String names(Collection<Long> ids) {
        List<String> named = ids.stream().limit(MOST_NAMED).map(String::valueOf).toList();
        return (ids.size() == 1 ? "goroutine " : "goroutines ")
                + String.join(", ", named)
                + (ids.size() > MOST_NAMED ? " and " + (ids.size() - MOST_NAMED) + " more" : "");
    }
}
