package dev.forensics.daemon.selector;

import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Inotify;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The mounted cgroup hierarchies in which selectors mean their paths. */
final class CgroupFiles {
    private static final int MOST_WATCHED = 512;
    private static final String MEMBERS = "cgroup.procs";

    private CgroupFiles() {}

    /** The unified hierarchy, and systemd's own on a machine with cgroup v1. */
    static List<Path> roots() {
        return ProcFiles.text(Posix.PID, "mounts")
                .lines()
                .map(line -> line.split(" ", -1))
                .filter(words -> words.length > 3
                        && (words[2].equals("cgroup2")
                                || (words[2].equals("cgroup") && words[3].contains("name=systemd"))))
                .map(words -> Path.of(words[1]))
                .distinct()
                .toList();
    }

    static List<Path> below(Path cgroup, Predicate<String> names) {
        String[] entries = cgroup.toFile().list();
        return entries == null
                ? List.of()
                : Stream.of(entries)
                        .filter(names)
                        .map(cgroup::resolve)
                        .filter(Files::isDirectory)
                        .toList();
    }

    /**
     * For these cgroups and all below them. A process is moved by a write to cgroup.procs. One that is born there, as
     * systemd's are since version 255, shows only in cgroup.events, and only if it is the first.
     */
    static Lookout lookout(List<Path> cgroups, List<Lookout.Place> ways) {
        List<Path> all = new ArrayList<>(cgroups);
        List<Lookout.Place> places = new ArrayList<>(ways);
        for (int next = 0; next < Math.min(all.size(), MOST_WATCHED); next++) {
            Path cgroup = all.get(next);
            all.addAll(below(cgroup, any -> true));
            places.add(new Lookout.Place(cgroup, Inotify.GOT_ENTRY, any -> true));
            places.add(Lookout.Place.itself(cgroup.resolve(MEMBERS), Inotify.MODIFIED));
            places.add(Lookout.Place.itself(cgroup.resolve("cgroup.events"), Inotify.MODIFIED));
        }
        return new Lookout(
                places,
                Set.of(),
                () -> all.stream().flatMap(CgroupFiles::members).distinct().toList());
    }

    /** A process of another pid namespace is listed as zero. */
    private static Stream<Integer> members(Path cgroup) {
        try {
            return Files.readAllLines(cgroup.resolve(MEMBERS)).stream()
                    .map(Integer::valueOf)
                    .filter(pid -> pid != 0);
        } catch (IOException removed) {
            return Stream.empty();
        }
    }
}
