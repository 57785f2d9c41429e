package dev.forensics.report.language.go;

import dev.forensics.report.process.ProcessView;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** The runtime's goroutines (g) and threads (m) at one moment, by their addresses. */
record GoScheduler(GoProgram program, ProcessView view) {
    static final int RUNNING = 2;
    static final int WAITING = 4;
    static final int MOVING_STACK = 8;

    /** Not yet set up, ended, and kept for a thread of C's. */
    private static final List<Integer> WITHOUT_STACK = List.of(0, 6, 11);

    private static final int BEING_SCANNED = 0x1000;
    private static final int MOST_GOROUTINES = 1 << 20;
    private static final int LONGEST_CHAIN = 1 << 12;
    private static final int MOST_VARIABLE_BYTES = 64 << 20;
    private static final int THREAD_LOCAL_BYTES = 8192;

    GoTable table() {
        return program.table;
    }

    /** Such as {@code g.goid}. */
    long word(long structure, String field) {
        return view.readLong(structure + program.offset(view, field));
    }

    long id(long goroutine) {
        return word(goroutine, "g.goid");
    }

    int status(long goroutine) {
        return (int) word(goroutine, "g.atomicstatus") & ~BEING_SCANNED;
    }

    long stackEnd(long goroutine) {
        return view.readLong(goroutine + program.offset(view, "g.stack") + Long.BYTES);
    }

    boolean isOnStack(long goroutine, long address) {
        return goroutine != 0 && address >= word(goroutine, "g.stack") && address < stackEnd(goroutine);
    }

    /** A register as it was when the goroutine last stopped: {@code pc}, {@code sp} or {@code g}. */
    long saved(long goroutine, String register) {
        return word(goroutine + program.offset(view, "g.sched"), "gobuf." + register);
    }

    /** The structures of a linked list. */
    List<Long> chain(long first, String link) {
        List<Long> chain = new ArrayList<>();
        for (long each = first; view.isMapped(each) && chain.size() < LONGEST_CHAIN; each = word(each, link)) {
            chain.add(each);
        }
        return chain;
    }

    /** The thread that is running a goroutine, or making a call for it. */
    Optional<ThreadImage> threadOf(long goroutine) {
        long thread = word(goroutine, "g.m");
        return thread != 0 && word(thread, "m.curg") == goroutine
                ? view.thread((int) word(thread, "m.procid"))
                : Optional.empty();
    }

    /** Zero for a thread that Go does not know. One of its thread-local variables names its present goroutine. */
    long recordOf(ThreadImage thread) {
        for (int distance = Long.BYTES; distance <= THREAD_LOCAL_BYTES; distance += Long.BYTES) {
            long goroutine = view.readLong(thread.registers().threadPointer() - distance);
            long record = view.isMapped(goroutine) ? word(goroutine, "g.m") : 0;
            if (view.isMapped(record)
                    && word(record, "m.procid") == thread.tid()
                    && word(word(record, "m.g0"), "g.m") == record) {
                return record;
            }
        }
        return 0;
    }

    /** Those that have not ended, by their numbers. */
    List<Long> goroutines() {
        if (program.goroutineList == 0) {
            program.goroutineList = findList();
        }
        return entries(program.goroutineList)
                .filter(goroutine -> view.isMapped(goroutine) && !WITHOUT_STACK.contains(status(goroutine)))
                .boxed()
                .sorted((one, other) -> Long.compare(id(one), id(other)))
                .toList();
    }

    private LongStream entries(long slice) {
        long first = view.readLong(slice);
        return LongStream.range(0, Math.min(view.readLong(slice + Long.BYTES), MOST_GOROUTINES))
                .map(index -> view.readLong(first + index * Long.BYTES));
    }

    /** A stripped binary does not name it. It is the slice that begins with the first goroutine ever made. */
    private long findList() {
        long end = Math.min(table().variablesEnd, table().variables + MOST_VARIABLE_BYTES);
        for (long slice = table().variables; slice < end; slice += Long.BYTES) {
            long length = view.readLong(slice + Long.BYTES);
            long capacity = view.readLong(slice + 2 * Long.BYTES);
            if (length > 0 && length <= capacity && capacity <= 4 * length && view.isMapped(view.readLong(slice))) {
                long first = view.readLong(view.readLong(slice));
                if (view.isMapped(first) && saved(first, "g") == first && id(first) == 1) {
                    return slice;
                }
            }
        }
        return 0;
    }
}
