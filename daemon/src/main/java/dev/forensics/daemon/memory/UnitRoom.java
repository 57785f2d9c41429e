package dev.forensics.daemon.memory;

import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;

/** Raises {@code MemoryMax=} and {@code MemoryHigh=} of the system's units that recorded processes are in. */
public record UnitRoom(long arenaBytes) implements MemoryRoom {
    private static final Logger LOG = Log.of(UnitRoom.class);
    private static final int SYSTEMD_PID = 1;

    @Override
    public void require(int pid) {
        if (unitOf(pid).isPresent()) {
            makeFor(RecordingCost.treeOf(pid));
        }
    }

    @Override
    public void makeFor(List<Integer> pids) {
        Map<Path, List<Integer>> byUnit = new HashMap<>();
        for (int pid : pids) {
            unitOf(pid)
                    .ifPresent(unit -> byUnit.computeIfAbsent(unit, unused -> new ArrayList<>())
                            .add(pid));
        }
        // A unit that holds the daemon too is an environment, such as a build job, and no service.
        unitOf(Posix.PID).ifPresent(byUnit::remove);
        byUnit.forEach((unit, members) -> {
            try {
                lend(CgroupLimit.hierarchyOf(SYSTEMD_PID).resolve(unit), members);
            } catch (IOException | IllegalArgumentException | ForensicsException e) {
                LOG.debug("cannot raise the memory limit of {}: {}", unit, e.toString());
            }
        });
    }

    /** The arena is lent whole, since its size is fixed before the unit is known. */
    void lend(Path unit, List<Integer> members) throws IOException {
        for (CgroupLimit limit : List.of(CgroupLimit.MAX, CgroupLimit.HIGH)) {
            limit.raise(
                    unit,
                    base -> Math.min(
                            RecordingCost.of(members, arenaBytes), arenaBytes + RecordingCost.largestLoan(base)));
        }
    }

    private static Optional<Path> unitOf(int pid) {
        return CgroupLimit.cgroupOf(pid).flatMap(UnitRoom::unitAround);
    }

    /** Not a user's, who could otherwise gain memory by recording anything. */
    static Optional<Path> unitAround(Path cgroup) {
        int slices = 0;
        while (slices < cgroup.getNameCount() - 1
                && cgroup.getName(slices).toString().endsWith(".slice")) {
            slices++;
        }
        boolean isUnit = cgroup.getName(slices).toString().matches(".+\\.(service|scope)");
        return isUnit && !cgroup.startsWith("user.slice")
                ? Optional.of(cgroup.subpath(0, slices + 1))
                : Optional.empty();
    }
}
