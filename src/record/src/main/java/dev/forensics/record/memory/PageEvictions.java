package dev.forensics.record.memory;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Whether the kernel may have taken shared pages out of page tables, and with them the marks of their writes. */
public final class PageEvictions {
    private static final Path STATISTICS = Path.of("/proc/vmstat");

    private final boolean countsFiles;
    private final long before;

    /** Memory that is no file on a disk can only go to swap, which is much rarer. */
    public PageEvictions(boolean countsFiles) {
        this.countsFiles = countsFiles;
        this.before = count();
    }

    public boolean mayHaveHappened() {
        return before < 0 || count() != before;
    }

    /** Negative if it cannot be told. */
    private long count() {
        try {
            String statistics = Files.readString(STATISTICS);
            long anonymous = valueOf("pgscan_anon", statistics);
            return anonymous < 0
                    ? anonymous
                    : anonymous
                            + (countsFiles ? valueOf("pgscan_file", statistics) : 0)
                            + Math.max(0, valueOf("thp_split_page", statistics));
        } catch (IOException | NumberFormatException hidden) {
            return -1;
        }
    }

    private static long valueOf(String name, String statistics) {
        int line = statistics.indexOf("\n" + name + " ");
        return line < 0
                ? -1
                : Long.parseLong(statistics, line + name.length() + 2, statistics.indexOf('\n', line + 1), 10);
    }
}
