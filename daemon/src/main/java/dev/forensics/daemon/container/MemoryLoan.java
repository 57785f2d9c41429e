package dev.forensics.daemon.container;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.linux.sys.ExtendedAttribute;
import dev.forensics.linux.sys.Kernel;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import java.util.regex.Pattern;
import org.slf4j.Logger;

/**
 * Raises a container's memory limit, and its pod's, by what the kernel may charge to it for being recorded.
 *
 * <p>A loan is never taken back, since lowering a limit can kill. Each cgroup has a note of it in an extended attribute.
 * By that a later daemon adds nothing twice, and a limit that somebody else has set since is the new base.
 */
final class MemoryLoan {
    private static final Logger LOG = Log.of(MemoryLoan.class);
    private static final String LIMIT = "memory.max";
    /** A container with a writable cgroup could forge one in {@code user}. */
    private static final ExtendedAttribute NOTE = new ExtendedAttribute("trusted.forensics.loan");

    private static final int LIMIT_PER_LOAN = 8;
    private static final long LARGEST_SMALL_LOAN = 32 << 20;

    private record Note(long raisedTo, long lent) {}

    private MemoryLoan() {}

    /** Returns how much the container now has beyond its own limit. {@code bytes} is a multiple of the page size. */
    static long lend(RunningContainer container, long bytes) {
        int init = container.init().pid();
        Optional<String> path = ProcFiles.text(init, "cgroup")
                .lines()
                .filter(line -> line.startsWith("0::/") && !line.contains("/.."))
                .map(line -> line.substring("0::/".length()))
                .findFirst();
        Optional<TaskStat> stat = TaskStat.of(init);
        if (path.isEmpty() || stat.isEmpty() || !container.init().stillRuns()) {
            return 0;
        }
        // The daemon's own view of the hierarchy is read-only.
        Path hierarchy = Path.of("/proc/" + stat.get().parent() + "/root/sys/fs/cgroup");
        try {
            return lend(
                    hierarchy,
                    Path.of(path.get()),
                    container.id(),
                    container.identity().podUid(),
                    bytes);
        } catch (IOException | IllegalArgumentException | ForensicsException e) {
            LOG.debug("cannot raise the memory limit of {}: {}", container.identity(), e.toString());
            return 0;
        }
    }

    /** A runtime may put the limit, or the process, below the cgroup that it names after the container. */
    static synchronized long lend(Path hierarchy, Path ofProcess, String id, String podUid, long bytes)
            throws IOException {
        Pattern own = Pattern.compile("(.*[-:])?" + Pattern.quote(id) + "(\\.scope)?");
        boolean isInside = false;
        long lent = 0;
        Path pod = null;
        Path cgroup = hierarchy;
        for (Path name : ofProcess) {
            cgroup = cgroup.resolve(name);
            isInside |= own.matcher(name.toString()).matches();
            if (isInside) {
                lent = Math.max(lent, raise(cgroup, base -> Math.min(bytes, largestLoan(base))));
            } else if (!podUid.isEmpty() && name.toString().replace('_', '-').contains("pod" + podUid)) {
                pod = cgroup;
            }
        }
        if (pod != null && lent > 0) {
            long ofAll = lentBelow(pod);
            raise(pod, base -> ofAll);
        }
        return lent;
    }

    /** Without a bound, a container could gain any amount of memory by forking. */
    private static long largestLoan(long limit) {
        return Math.max(LARGEST_SMALL_LOAN, Kernel.pageStart(limit / LIMIT_PER_LOAN));
    }

    private static long lentBelow(Path pod) throws IOException {
        long lent = 0;
        try (DirectoryStream<Path> containers = Files.newDirectoryStream(pod, Files::isDirectory)) {
            for (Path container : containers) {
                lent += noteOf(container).lent;
            }
        }
        return lent;
    }

    private static long raise(Path cgroup, LongUnaryOperator loanForBase) throws IOException {
        Path file = cgroup.resolve(LIMIT);
        String text = Files.exists(file) ? Files.readString(file).strip() : "max";
        if (text.equals("max")) {
            return 0;
        }
        long limit = Long.parseLong(text);
        Note note = noteOf(cgroup);
        long lent = limit == note.raisedTo ? note.lent : 0;
        long bytes = loanForBase.applyAsLong(limit - lent);
        if (bytes > lent) {
            long raised = limit - lent + bytes;
            NOTE.set(cgroup.toString(), (raised + " " + bytes).getBytes(StandardCharsets.US_ASCII));
            Files.writeString(file, Long.toString(raised));
        }
        return Math.max(bytes, lent);
    }

    private static Note noteOf(Path cgroup) {
        return NOTE.of(cgroup.toString())
                .map(value -> new String(value, StandardCharsets.US_ASCII).split(" ", 2))
                .map(words -> new Note(Long.parseLong(words[0]), Long.parseLong(words[words.length - 1])))
                .orElse(new Note(0, 0));
    }
}
