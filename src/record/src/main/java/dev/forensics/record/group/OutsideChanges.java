package dev.forensics.record.group;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.memory.FileWatch;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds what has changed a group's memory with no event to show it: another process's write to a mapped file, the kernel's
 * mark on the robust lock of a killed member, or a ring that the kernel fills.
 *
 * <p>The first two only show afterwards. So events stay in the recorder until a later look has <i>cleared</i> them. If it
 * finds a change, exactness has ended with the look before.
 */
public final class OutsideChanges {
    private static final long LONGEST_SEARCH_NS = 500_000_000;
    private static final long LONGEST_PATIENT_SEARCH_NS = 20_000_000_000L;
    /** While a thread waits for an answer. */
    private static final long SHORT_SEARCH_NS = 3_000_000;

    private static final long OBSTACLE_INTERVAL_NS = 1_000_000_000;

    private final RecordedService service;
    private final RecordedGroup group;
    private final ServiceInsiders insiders;
    /** All that may have been mapped since the last exact checkpoint, and how far each is known to do no harm. */
    private final Map<FileWatch, FileWatch.Count> files = new HashMap<>();

    private long clearedNs = System.nanoTime();
    private @Nullable ObserveReason found;
    private @Nullable ObserveReason obstacle;
    private long obstacleSeenNs;

    OutsideChanges(RecordedService service, RecordedGroup group) {
        this.service = service;
        this.group = group;
        this.insiders = new ServiceInsiders(service);
    }

    public Set<FileWatch> watches() {
        return files.keySet();
    }

    /** For the group of a forked child. */
    public void inherit(OutsideChanges parent) {
        files.putAll(parent.files);
    }

    /** For a mapping that the holder has just made, and not touched yet. It may end exactness. */
    public void watchNew(FileWatch watch, MapsEntry entry) {
        watch.noteOwnOpen();
        watch.renewWriters(insiders);
        settleBriefly(watch);
        FileWatch.Count before = files.get(watch);
        if (before != null && !before.equals(watch.count()) && isAffected(watch, before, entry)) {
            revoke(watch);
            return;
        }
        if (!watch.writers().isEmpty() || (before == null && !watch.awaitSearch(0))) {
            // What came before this mapping does not depend on the file.
            group.clearEvents();
        }
        files.put(watch, watch.count());
        if (!watch.writers().isEmpty()) {
            noteWriters(watch);
            group.observe(ObserveReason.OUTSIDE_WRITER);
        }
    }

    /** While the service waits, it cannot close the file, which would look like the going of a visitor. */
    public void settleBriefly(FileWatch watch) {
        settle(List.of(watch), service.options.waitsForRecorder() ? LONGEST_PATIENT_SEARCH_NS : SHORT_SEARCH_NS);
    }

    /** For a change that is known by other means. */
    public void revoke(FileWatch watch) {
        if (group.isExact()) {
            noteChange(watch);
            group.stream.cut();
            group.drain();
        }
    }

    /** False if a search is still under way. */
    private boolean settle(Collection<FileWatch> watches, long timeoutNs) {
        long startNs = System.nanoTime();
        for (FileWatch watch : watches) {
            while (!watch.look(startNs, insiders)) {
                long leftNs = timeoutNs - (System.nanoTime() - startNs);
                if (leftNs <= 0 || !watch.awaitSearch(leftNs)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** False while a search is under way. It begins those that are needed, and waits for none. */
    public boolean areSettled(Collection<FileWatch> watches, long upToNs) {
        boolean areSettled = true;
        for (FileWatch watch : watches) {
            areSettled &= watch.look(upToNs, insiders);
        }
        return areSettled;
    }

    /** At a checkpoint, before any page is read, for all that is mapped. Returns what rules exactness out. */
    public Optional<ObserveReason> prepare(Set<FileWatch> mapped, boolean hasKernelRing) {
        if (!group.isExact()) {
            files.clear();
        }
        mapped.forEach(watch -> files.putIfAbsent(watch, watch.count()));
        obstacle = null;
        mapped.stream().filter(watch -> !watch.writers().isEmpty()).forEach(this::noteWriters);
        if (hasKernelRing) {
            noteKernelRing();
        }
        return Optional.ofNullable(obstacle);
    }

    /** After an exact checkpoint. A new program may also map what its plan holds, and not ask. */
    public void keepOnly(Set<FileWatch> mapped, Set<FileWatch> planned) {
        files.keySet().retainAll(mapped);
        areSettled(planned, System.nanoTime());
        planned.stream()
                .filter(watch -> watch.writers().isEmpty())
                .forEach(watch -> files.putIfAbsent(watch, watch.count()));
    }

    /** For a group at rest whose members all leave. They will not report their writes any more. */
    public void takeLastLook() {
        if (areSettled(files.keySet(), System.nanoTime())) {
            group.clearEvents();
            files.clear();
        }
    }

    /** Whether nothing has changed up to now. If so, all events that have been drained are cleared. */
    public boolean isClear() {
        return isClear(System.nanoTime());
    }

    boolean isClear(long upToNs) {
        if (!areSettled(files.keySet(), upToNs) && findChange().isEmpty()) {
            long timeoutNs = service.options.waitsForRecorder() ? LONGEST_PATIENT_SEARCH_NS : LONGEST_SEARCH_NS;
            if (!settle(files.keySet(), timeoutNs)) {
                found = ObserveReason.OUTSIDE_WRITER;
                return false;
            }
        }
        Optional<FileWatch> changed = findChange();
        if (changed.isPresent()) {
            noteChange(changed.get());
            return false;
        }
        if (group.members.size() > 1 && group.members.stream().anyMatch(this::mayHaveAbandonedLock)) {
            found = ObserveReason.HOLDER_KILLED;
            return false;
        }
        clearedNs = upToNs;
        group.members.forEach(member -> member.clearedEvents = member.slot.events());
        return true;
    }

    private Optional<FileWatch> findChange() {
        for (Map.Entry<FileWatch, FileWatch.Count> file : files.entrySet()) {
            FileWatch watch = file.getKey();
            if (!watch.writers().isEmpty()
                    || (!file.getValue().equals(watch.count()) && isAffected(watch, file.getValue(), null))) {
                return Optional.of(watch);
            }
            file.setValue(watch.count());
        }
        return Optional.empty();
    }

    /** A data file may have been mapped for a moment only. Code that has been unloaded may be replaced. */
    private boolean isAffected(FileWatch watch, FileWatch.Count before, @Nullable MapsEntry untouched) {
        boolean isChanged = watch.count().changes() != before.changes();
        if (isChanged && (!watch.isCode() || group.members.stream().anyMatch(member -> !member.agent.isPresent()))) {
            return true;
        }
        RangeSet ignored = untouched == null ? RangeSet.EMPTY : RangeSet.of(untouched.start(), untouched.end());
        return anyMapping(entry -> watch.isShownBy(entry)
                && !RangeSet.of(entry.start(), entry.end()).minus(ignored).isEmpty());
    }

    private boolean anyMapping(Predicate<MapsEntry> test) {
        return group.activeMembers().stream()
                .anyMatch(member ->
                        member.agent.isPresent() && member.maps().stream().anyMatch(test));
    }

    /** While the dying process has the token, nobody else can see the mark. */
    private boolean mayHaveAbandonedLock(RecordedProcess member) {
        return member.slot.hasHeldRobustLock()
                && member.isActive()
                && member.slot.endKind() == Abi.END_NONE
                && !group.slot.isHeldBy(member.slot)
                && (ProcFiles.isBeingKilled(member.pid) || !member.agent.isPresent());
    }

    private void noteChange(FileWatch watch) {
        found = ObserveReason.OUTSIDE_WRITER;
        if (watch.writers().isEmpty()) {
            service.journal.warn(
                    watch.name() + " was changed from outside while it was mapped, which ended exactness",
                    watch.name());
        } else {
            noteWriters(watch);
        }
    }

    private void noteWriters(FileWatch watch) {
        noteObstacle(ObserveReason.OUTSIDE_WRITER);
        service.journal.warn(
                watch.name() + " is mapped while an unrecorded process can write to it, which rules out exactness",
                watch.name());
    }

    public void noteKernelRing() {
        noteObstacle(ObserveReason.ASYNCHRONOUS_IO);
    }

    private void noteObstacle(ObserveReason reason) {
        obstacle = reason;
        obstacleSeenNs = System.nanoTime();
    }

    /** What would make a return to exactness fail. */
    Optional<ObserveReason> obstacle() {
        if (obstacle != null && System.nanoTime() - obstacleSeenNs > OBSTACLE_INTERVAL_NS) {
            obstacleSeenNs = System.nanoTime();
            files.keySet().forEach(watch -> watch.renewWriters(insiders));
            List<FileWatch> written = files.keySet().stream()
                    .filter(watch -> !watch.writers().isEmpty())
                    .toList();
            if (!anyMapping(
                    entry -> entry.isKernelRing() || written.stream().anyMatch(watch -> watch.isShownBy(entry)))) {
                obstacle = null;
            }
        }
        return Optional.ofNullable(obstacle);
    }

    /** Before a checkpoint that is meant to be exact. */
    public void renewWriters(Set<FileWatch> mapped) {
        mapped.forEach(watch -> watch.renewWriters(insiders));
    }

    /** Why the last look has failed. */
    public ObserveReason reason() {
        return found != null ? found : ObserveReason.OUTSIDE_WRITER;
    }

    long clearedNs() {
        return clearedNs;
    }

    long unclearedEvents() {
        return group.members.stream()
                .mapToLong(
                        member -> Math.max(0, Math.min(member.slot.events() - member.clearedEvents, Integer.MAX_VALUE)))
                .sum();
    }
}
