package dev.forensics.debug.travel;

import dev.forensics.replay.engine.GroupReplay;
import dev.forensics.replay.engine.ReplayObserver;
import dev.forensics.replay.engine.RunSpan;
import dev.forensics.replay.engine.TrapHandler;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** A forked child has no checkpoint at first, so its history begins with a replay of its parent up to the fork. */
record ForkFinder(IncidentStreams recording, Sandbox sandbox) {
    private static final int MOST_GENERATIONS = 64;

    /** Empty if the fork is not in the window. */
    Optional<Stretch> of(ProcessInfo child) {
        return of(child, MOST_GENERATIONS);
    }

    private Optional<Stretch> of(ProcessInfo child, int generations) {
        Optional<ProcessInfo> parent = recording.manifest().processes().stream()
                .filter(process -> process.pid() == child.parentPid() && process.serial() < child.serial())
                .max(Comparator.comparingLong(ProcessInfo::serial));
        if (parent.isEmpty() || generations == 0) {
            return Optional.empty();
        }
        List<Stretch> earlier = Stretch.fromCheckpoints(recording, parent.get().serial()).stream()
                .filter(stretch -> stretch.timeNs <= child.startNs())
                .toList();
        // The recorder hears of a child a little after the fork, so a checkpoint may lie between the two.
        for (int i = earlier.size() - 1; i >= Math.max(0, earlier.size() - 2); i--) {
            if (earlier.get(i).index().recordOfFork(child.serial()).isPresent()) {
                return playToFork(earlier.get(i), child);
            }
        }
        if (earlier.size() > 1) {
            return Optional.empty();
        }
        return of(parent.get(), generations - 1).flatMap(birth -> {
            try (birth) {
                return playToFork(birth, child);
            }
        });
    }

    private Optional<Stretch> playToFork(Stretch parent, ProcessInfo child) {
        OptionalInt fork = parent.index().recordOfFork(child.serial());
        if (fork.isEmpty()) {
            return Optional.empty();
        }
        List<GroupReplay> born = new ArrayList<>();
        ReplayObserver midwife = new ReplayObserver() {
            @Override
            public boolean followsFork(int pid) {
                return pid == child.pid();
            }

            @Override
            public void forked(GroupReplay group) {
                if (group.process(child.serial()).isPresent()) {
                    born.add(Stretch.copyOf(group));
                }
            }
        };
        try (GroupReplay restored = parent.restore(sandbox);
                GroupReplay group = restored.copy(midwife)) {
            for (int left; (left = fork.getAsInt() + 1 - parent.recordOf(group.reader())) > 0; ) {
                group.play(left, RunSpan.EVERYTHING, TrapHandler.NONE);
            }
            return Optional.of(Stretch.fromBirth(parent, born.isEmpty() ? Stretch.copyOf(group) : born.get(0), child));
        }
    }
}
