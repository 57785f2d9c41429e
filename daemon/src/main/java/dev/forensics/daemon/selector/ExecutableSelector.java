package dev.forensics.daemon.selector;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Inotify;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** The processes that run a program, or what its path links to. */
public record ExecutableSelector(String executable) implements ProcessSelector {
    private static final int SUSPECTS = 64;

    static ExecutableSelector parse(String text, Function<String, Path> toPath) {
        Path path = toPath.apply(text);
        if (!text.contains("/")) {
            throw new ForensicsException(
                    "PATH is not searched. Write the program's path, such as /usr/bin/redis-server.");
        }
        return new ExecutableSelector(path.toString());
    }

    @Override
    public List<Integer> find(List<ProcessTable.Entry> table) {
        String target = resolved(executable);
        return table.stream()
                .filter(entry -> entry.executable().equals(executable)
                        || entry.executable().equals(target))
                .map(ProcessTable.Entry::pid)
                .toList();
    }

    /** An exec opens the file, but the event does not say who did. That is nearly always a process just forked. */
    @Override
    public Lookout lookout() {
        Set<String> programs = Set.copyOf(List.of(executable, resolved(executable)));
        return new Lookout(
                Lookout.placesOfFile(Path.of(executable), Inotify.OPENED),
                programs,
                () -> ProcFiles.newestProcesses(SUSPECTS).stream()
                        .filter(pid -> programs.contains(ProcessTable.executableOf(pid)))
                        .toList());
    }

    @Override
    public String describe() {
        return SelectorKey.EXECUTABLE.key() + " " + executable;
    }

    @Override
    public boolean isOpenToAnyUser() {
        return true;
    }

    private static String resolved(String path) {
        try {
            return Path.of(path).toRealPath().toString();
        } catch (IOException notInThisNamespace) {
            return path;
        }
    }
}
