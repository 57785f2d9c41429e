package dev.forensics.daemon.selector;

import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.linux.sys.Inotify;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The process that a pid file names. */
public record PidFileSelector(String path) implements ProcessSelector {
    private static final int LONGEST_PID_FILE_BYTES = 64;
    private static final int NO_FOLLOW = 0x20000;
    /** For file systems with coarse times, and a file that is written just before a fork. */
    private static final Duration PID_FILE_SLACK = Duration.ofSeconds(5);

    @Override
    public List<Integer> find(List<ProcessTable.Entry> table) {
        return readPidFile(path).stream().toList();
    }

    @Override
    public Lookout lookout() {
        return new Lookout(Lookout.placesOfFile(Path.of(path), Inotify.MODIFIED), Set.of(), List::of);
    }

    @Override
    public String describe() {
        return SelectorKey.PID_FILE.key() + " " + path;
    }

    @Override
    public boolean needsTable() {
        return false;
    }

    /** A service can write any number there, so the file may name only a process of its own owner, and none newer than itself. */
    private static Optional<Integer> readPidFile(String path) {
        if (!Files.isRegularFile(Path.of(path), LinkOption.NOFOLLOW_LINKS)) {
            return Optional.empty();
        }
        return Descriptor.open(path, Descriptor.READ_ONLY | NO_FOLLOW).flatMap(file -> {
            try (file) {
                byte[] bytes = new byte[LONGEST_PID_FILE_BYTES];
                int length = Math.max(0, file.read(0, bytes, 0, bytes.length));
                String first = new String(bytes, 0, length, StandardCharsets.US_ASCII)
                        .strip()
                        .split("\\s", -1)[0];
                return file.status()
                        .filter(status -> first.matches("[1-9][0-9]{0,8}"))
                        .flatMap(status ->
                                ProcessId.of(Integer.parseInt(first)).filter(process -> mayName(status, process)))
                        .map(ProcessId::pid);
            }
        });
    }

    private static boolean mayName(FileStatus file, ProcessId process) {
        Instant written = Instant.EPOCH.plusNanos(file.modifiedNs());
        return process.pid() != Posix.PID
                && (file.owner() == 0 || file.owner() == ProcessId.userOf(process.pid()))
                && Instant.now().minus(process.age()).isBefore(written.plus(PID_FILE_SLACK));
    }
}
