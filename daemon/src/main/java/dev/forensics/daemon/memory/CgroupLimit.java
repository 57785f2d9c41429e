package dev.forensics.daemon.memory;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.ExtendedAttribute;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.LongUnaryOperator;

/**
 * A memory limit in the unified hierarchy. A cgroup has a note of each loan in an extended attribute. By that a later
 * daemon adds nothing twice, and a limit that somebody else has set since is the new base.
 *
 * @param attribute in {@code trusted}, since a service with a writable cgroup could forge one in {@code user}
 */
record CgroupLimit(String file, ExtendedAttribute attribute) {
    static final CgroupLimit MAX = new CgroupLimit("memory.max", new ExtendedAttribute("trusted.forensics.loan"));
    static final CgroupLimit HIGH =
            new CgroupLimit("memory.high", new ExtendedAttribute("trusted.forensics.loan.high"));

    private record Note(long raisedTo, long lent) {}

    /** As another process has it mounted. The daemon's own view is read-only. */
    static Path hierarchyOf(int pid) {
        return Path.of("/proc/" + pid + "/root/sys/fs/cgroup");
    }

    /** Relative to the hierarchy. Empty outside the daemon's cgroup namespace, and unless its name is plain ASCII. */
    static Optional<Path> cgroupOf(int pid) {
        return ProcFiles.text(pid, "cgroup")
                .lines()
                .filter(line -> line.matches("0::/\\p{Print}*") && !line.contains("/.."))
                .map(line -> Path.of(line.substring("0::/".length())))
                .findFirst();
    }

    /** Returns how much the cgroup now has beyond its own limit. A loan is a multiple of the page size. */
    synchronized long raise(Path cgroup, LongUnaryOperator loanForBase) throws IOException {
        Path path = cgroup.resolve(file);
        String text = Files.exists(path) ? Files.readString(path).strip() : "max";
        if (text.equals("max")) {
            return 0;
        }
        long limit = Long.parseLong(text);
        Note note = noteOf(cgroup);
        long lent = limit == note.raisedTo ? note.lent : 0;
        long bytes = loanForBase.applyAsLong(limit - lent);
        if (bytes > lent) {
            long raised = limit - lent + bytes;
            attribute.set(cgroup.toString(), (raised + " " + bytes).getBytes(StandardCharsets.US_ASCII));
            Files.writeString(path, Long.toString(raised));
        }
        return Math.max(bytes, lent);
    }

    long lastLoanTo(Path cgroup) {
        return noteOf(cgroup).lent;
    }

    private Note noteOf(Path cgroup) {
        return attribute
                .of(cgroup.toString())
                .map(value -> new String(value, StandardCharsets.US_ASCII).split(" ", 2))
                .map(words -> new Note(Long.parseLong(words[0]), Long.parseLong(words[words.length - 1])))
                .orElse(new Note(0, 0));
    }
}
