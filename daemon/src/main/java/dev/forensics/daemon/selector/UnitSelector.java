package dev.forensics.daemon.selector;

import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.ForensicsException;
import java.util.List;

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

    @Override
    public String describe() {
        return SelectorKey.UNIT.key() + " " + unit;
    }

    /** Below another unit, such as a container or someone else's user manager, anyone can make a cgroup of any name. */
    static boolean isInUnit(String path, String unit, int daemonUid) {
        for (String part : path.split("/", -1)) {
            if (part.equals(unit)) {
                return true;
            } else if (!part.isEmpty() && !part.endsWith(".slice") && !part.equals("user@" + daemonUid + ".service")) {
                return false;
            }
        }
        return false;
    }
}
