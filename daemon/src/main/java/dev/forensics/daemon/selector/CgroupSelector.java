package dev.forensics.daemon.selector;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Inotify;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The processes in a cgroup and in those below it. */
public record CgroupSelector(String cgroup) implements ProcessSelector {
    static CgroupSelector parse(String text) {
        String path = Path.of("/", text.strip()).normalize().toString().replaceFirst("^/sys/fs/cgroup(?=/|$)", "");
        if (path.length() <= 1) {
            throw new ForensicsException("the root cgroup holds every process. Name one below it.");
        }
        return new CgroupSelector(path);
    }

    @Override
    public List<Integer> find(List<ProcessTable.Entry> table) {
        return table.stream()
                .filter(entry -> entry.cgroups().stream().anyMatch(path -> isInCgroup(path, cgroup)))
                .map(ProcessTable.Entry::pid)
                .toList();
    }

    @Override
    public Lookout lookout() {
        List<Path> found = new ArrayList<>();
        List<Lookout.Place> ways = new ArrayList<>();
        for (Path root : CgroupFiles.roots()) {
            // A cgroup does not report its own removal, so each level is awaited in its parent.
            Path reached = root;
            for (Path part : Path.of(cgroup)) {
                ways.add(new Lookout.Place(reached, Inotify.GOT_ENTRY, part.toString()::equals));
                reached = reached.resolve(part);
            }
            if (Files.isDirectory(reached)) {
                found.add(reached);
            }
        }
        return CgroupFiles.lookout(found, ways);
    }

    @Override
    public boolean includesHelpers() {
        return true;
    }

    @Override
    public String describe() {
        return SelectorKey.CGROUP.key() + " " + cgroup;
    }

    static boolean isInCgroup(String path, String cgroup) {
        return path.equals(cgroup) || path.startsWith(cgroup + "/");
    }
}
