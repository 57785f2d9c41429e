package dev.forensics.daemon.selector;

import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Inotify;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The processes of a systemd unit. */
public record UnitSelector(String unit) implements ProcessSelector {
    /** As for systemctl, a name without a type is a service. */
    static UnitSelector parse(String text) {
        String name = text.strip();
        if (!name.matches("[A-Za-z0-9:_.@\\\\-]+")) {
            throw new ForensicsException(
                    "expected the name of a unit, such as redis-server.service, not " + text + ".");
        }
        return new UnitSelector(name.matches(".*\\.(service|scope|slice)") ? name : name + ".service");
    }

    @Override
    public List<Integer> find(List<ProcessTable.Entry> table) {
        return table.stream()
                .filter(entry -> entry.cgroups().stream().anyMatch(path -> isInUnit(path, unit, Posix.UID)))
                .map(ProcessTable.Entry::pid)
                .toList();
    }

    /** systemd makes a unit's cgroup anew at each start, in whichever slice the unit names. */
    @Override
    public Lookout lookout() {
        Predicate<String> leadsThere = name -> name.equals(unit) || mayHoldUnits(name, Posix.UID);
        List<Path> parents = new ArrayList<>(CgroupFiles.roots());
        List<Path> own = new ArrayList<>();
        for (int next = 0; next < parents.size(); next++) {
            CgroupFiles.below(parents.get(next), leadsThere)
                    .forEach(cgroup -> (cgroup.endsWith(unit) ? own : parents).add(cgroup));
        }
        return CgroupFiles.lookout(
                own,
                parents.stream()
                        .map(parent -> new Lookout.Place(parent, Inotify.GOT_ENTRY, leadsThere))
                        .toList());
    }

    @Override
    public boolean includesHelpers() {
        return true;
    }

    private static boolean mayHoldUnits(String name, int daemonUid) {
        return name.endsWith(".slice") || name.equals("user@" + daemonUid + ".service");
    }

    @Override
    public String describe() {
        return SelectorKey.UNIT.key() + " " + unit;
    }

    /** Below another unit, such as a container or someone else's user manager, anyone can make a cgroup of any name. */
    static boolean isInUnit(String path, String unit, int daemonUid) {
        for (String part : path.split("/", -1)) {
            if (part.equals(unit)) {
                return true;
            } else if (!part.isEmpty() && !mayHoldUnits(part, daemonUid)) {
                return false;
            }
        }
        return false;
    }
}
