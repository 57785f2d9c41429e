package dev.forensics.trace.manifest;

import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.trace.manifest.Manifest.Gap;
import dev.forensics.trace.manifest.Manifest.Position;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Stretch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Works out a window's stretches. */
final class Stretches {
    private Stretches() {}

    /** An exact one that began in an evicted segment is of use from its first checkpoint on, if it has one. */
    static Stream<Stretch> afterEviction(Stretch stretch, List<CheckpointInfo> checkpoints, long ringStartNs) {
        if (!stretch.isExact() || stretch.startNs() >= ringStartNs) {
            return Stream.of(stretch);
        }
        return checkpoints.stream()
                .filter(checkpoint -> checkpoint.stream() == stretch.stream())
                .limit(1)
                .filter(first -> !first.observed() && (stretch.endNs() == 0 || first.timeNs() < stretch.endNs()))
                .map(first -> stretch.during(first.timeNs(), stretch.endNs()));
    }

    /** The noted ones, each cut to the window. One that is still open ends with it, or with what its group did next. */
    static List<Stretch> within(List<Stretch> noted, List<Gap> gaps, long startNs, long endNs) {
        List<Stretch> sorted = new ArrayList<>(noted);
        sorted.sort(Comparator.comparingLong(Stretch::startNs).reversed());
        Map<Long, Long> nextStartsNs = new HashMap<>();
        List<Stretch> cut = new ArrayList<>();
        for (Stretch stretch : sorted) {
            long untilNs = stretch.endNs() != 0
                    ? stretch.endNs()
                    : Math.min(nextStartsNs.getOrDefault(stretch.stream(), endNs), nextGapNs(gaps, stretch, endNs));
            nextStartsNs.put(stretch.stream(), stretch.startNs());
            if (untilNs > startNs) {
                cut.add(stretch.during(Math.max(stretch.startNs(), startNs), Math.min(untilNs, endNs)));
            }
        }
        cut.sort(Comparator.comparingLong(Stretch::startNs));
        return List.copyOf(cut);
    }

    private static long nextGapNs(List<Gap> gaps, Stretch stretch, long endNs) {
        return gaps.stream()
                .filter(gap -> gap.stream() == stretch.stream() && gap.startNs() >= stretch.startNs())
                .mapToLong(Gap::startNs)
                .min()
                .orElse(endNs);
    }

    /** For format 1, which notes none: all that follows a checkpoint is exact, up to a gap or its processes' ends. */
    static List<Stretch> implied(
            List<CheckpointInfo> checkpoints, List<ProcessInfo> processes, List<Gap> gaps, long endNs) {
        Map<Long, Long> processEndsNs = new HashMap<>();
        processes.stream()
                .filter(process -> process.end() != null)
                .forEach(process -> processEndsNs.put(process.serial(), endOf(process, endNs)));
        Map<Long, Long> coveredUntilNs = new HashMap<>();
        List<Stretch> found = new ArrayList<>();
        for (CheckpointInfo first : checkpoints) {
            if (!first.observed() && first.timeNs() >= coveredUntilNs.getOrDefault(first.stream(), Long.MIN_VALUE)) {
                List<Integer> pids =
                        first.processes().stream().map(Position::pid).toList();
                Stretch open = new Stretch(first.stream(), Stretch.EXACT, pids, first.reason(), first.timeNs(), 0, 0);
                long lastEndNs = first.processes().stream()
                        .mapToLong(process -> processEndsNs.getOrDefault(process.serial(), endNs))
                        .max()
                        .orElse(endNs);
                long untilNs = LongStream.of(lastEndNs, nextGapNs(gaps, open, endNs), nextExecNs(checkpoints, first))
                        .min()
                        .orElseThrow();
                coveredUntilNs.put(first.stream(), untilNs);
                found.add(open.during(first.timeNs(), Math.max(untilNs, first.timeNs())));
            }
        }
        return List.copyOf(found);
    }

    private static long endOf(ProcessInfo process, long endNs) {
        return process.end() == null ? endNs : process.end().timeNs();
    }

    /** When a group's only process turns up in another. */
    private static long nextExecNs(List<CheckpointInfo> checkpoints, CheckpointInfo first) {
        return checkpoints.stream()
                .filter(later -> first.processes().size() == 1
                        && later.timeNs() > first.timeNs()
                        && later.stream() != first.stream()
                        && later.processes().stream()
                                .anyMatch(process -> process.serial()
                                        == first.processes().get(0).serial()))
                .mapToLong(CheckpointInfo::timeNs)
                .min()
                .orElse(Long.MAX_VALUE);
    }
}
