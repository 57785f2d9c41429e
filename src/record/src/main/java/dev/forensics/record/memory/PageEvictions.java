package dev.forensics.record.memory;

import dev.forensics.linux.proc.MemoryCounters;

/** Whether the kernel may have taken shared pages out of page tables, and with them the marks of their writes. */
public final class PageEvictions {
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
        MemoryCounters counters = MemoryCounters.read();
        long anonymous = counters.valueOf("pgscan_anon");
        return anonymous < 0
                ? anonymous
                : anonymous
                        + (countsFiles ? counters.valueOf("pgscan_file") : 0)
                        + Math.max(0, counters.valueOf("thp_split_page"));
    }
}
