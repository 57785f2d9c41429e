package dev.forensics.tests.faults;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A cgroup of the test's own, which gives one process a millisecond of CPU time in every twenty. */
final class CpuQuota implements AutoCloseable {
    private static final Path UNIFIED = Path.of("/sys/fs/cgroup");
    private static final Path SEPARATE = UNIFIED.resolve("cpu");

    private final Path root = Files.exists(SEPARATE.resolve("cpu.cfs_quota_us")) ? SEPARATE : UNIFIED;
    private final Path group;

    CpuQuota() throws IOException {
        group = Files.createDirectory(root.resolve("forensics-test-" + System.nanoTime()));
    }

    static boolean isAvailable() throws IOException {
        Path controllers = UNIFIED.resolve("cgroup.subtree_control");
        return Files.isWritable(SEPARATE.resolve("cpu.cfs_quota_us"))
                || (Files.isWritable(controllers)
                        && Files.exists(UNIFIED.resolve("cpu.stat"))
                        && Files.readString(controllers).matches("(?s).*\\bcpu\\b.*"));
    }

    /** The process must have ended by the time that this is closed. */
    void impose(int pid) throws IOException {
        Files.writeString(group.resolve("cgroup.procs"), String.valueOf(pid));
        if (root.equals(SEPARATE)) {
            Files.writeString(group.resolve("cpu.cfs_period_us"), "20000");
            Files.writeString(group.resolve("cpu.cfs_quota_us"), "1000");
        } else {
            Files.writeString(group.resolve("cpu.max"), "1000 20000");
        }
    }

    void lift() throws IOException {
        if (root.equals(SEPARATE)) {
            Files.writeString(group.resolve("cpu.cfs_quota_us"), "-1");
        } else {
            Files.writeString(group.resolve("cpu.max"), "max");
        }
    }

    @Override
    public void close() throws IOException {
        Files.delete(group);
    }
}
