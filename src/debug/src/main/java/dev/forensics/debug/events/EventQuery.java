package dev.forensics.debug.events;

import dev.forensics.replay.stream.ProcessAncestry;
import dev.forensics.trace.manifest.Manifest;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The filters of {@code forensics events}. An empty set lets everything through.
 *
 * @param sinceNs from the start of the window, like {@code untilNs}
 */
public record EventQuery(
        Manifest manifest,
        Set<Integer> pids,
        Set<Integer> tids,
        Set<String> names,
        Set<Integer> descriptors,
        long sinceNs,
        long untilNs,
        boolean onlyFailed,
        boolean withClocks,
        BooleanSupplier readerHasLeft)
        implements EventFilter {

    @Override
    public boolean wantsStretch(Manifest.CheckpointInfo from, Manifest.@Nullable CheckpointInfo to) {
        long endNs = to == null ? Long.MAX_VALUE : to.timeNs();
        boolean forksChild = manifest.processes().stream()
                .anyMatch(process -> process.startNs() >= from.timeNs()
                        && process.startNs() <= endNs
                        && process.parentPid() != 0
                        && (process.end() == null || process.end().timeNs() >= manifest.startNs() + sinceNs)
                        && from.processes().stream().noneMatch(known -> known.serial() == process.serial()));
        return from.timeNs() - manifest.startNs() <= untilNs
                && (endNs - manifest.startNs() >= sinceNs || forksChild)
                && (pids.isEmpty()
                        || pids.stream()
                                .anyMatch(
                                        pid -> ProcessAncestry.of(manifest, pid).isIn(from)));
    }

    @Override
    public boolean wantsChild(int child) {
        return pids.isEmpty()
                || pids.stream()
                        .anyMatch(
                                pid -> ProcessAncestry.of(manifest, pid).pids().contains(child));
    }

    @Override
    public boolean wants(EventHeader header) {
        return (!header.isRoutine() || withClocks || !names.isEmpty())
                && (header.failed() || !onlyFailed)
                && (names.isEmpty() || names.contains(header.name()))
                && wantsLoss(header);
    }

    @Override
    public Optional<Period> observedPeriod() {
        return Optional.of(new Period(sinceNs, untilNs));
    }

    @Override
    public boolean wantsLoss(EventHeader header) {
        return header.timeNs() >= sinceNs
                && header.timeNs() <= untilNs
                && (pids.isEmpty() || pids.contains(header.pid()))
                && (tids.isEmpty() || tids.contains(header.tid()));
    }

    @Override
    public boolean wantsDescriptors(List<Integer> used) {
        return descriptors.isEmpty() || used.stream().anyMatch(descriptors::contains);
    }

    @Override
    public boolean isSatisfied() {
        return readerHasLeft.getAsBoolean();
    }
}
