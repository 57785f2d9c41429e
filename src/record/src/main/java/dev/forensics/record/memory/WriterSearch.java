package dev.forensics.record.memory;

import dev.forensics.linux.proc.FileWriters;
import dev.forensics.linux.proc.ProcFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** A search of all processes for those that can write to an inode. One thread makes all that are wanted in one pass. */
final class WriterSearch {
    /** Unless somebody waits, passes take at most a tenth of a core. */
    private static final int REST_PER_WORK = 9;

    private static final BlockingQueue<WriterSearch> WANTED = new LinkedBlockingQueue<>();
    private static final Semaphore HURRY = new Semaphore(0);

    static {
        Thread thread = new Thread(WriterSearch::serve, "forensics-writers");
        thread.setDaemon(true);
        thread.start();
    }

    private final long inode;
    private final List<Integer> found = new ArrayList<>();
    private final CountDownLatch done = new CountDownLatch(1);

    private WriterSearch(long inode) {
        this.inode = inode;
    }

    static WriterSearch begin(long inode) {
        WriterSearch search = new WriterSearch(inode);
        WANTED.add(search);
        return search;
    }

    private static void serve() {
        try {
            while (true) {
                List<WriterSearch> searches = new ArrayList<>(List.of(WANTED.take()));
                HURRY.drainPermits();
                WANTED.drainTo(searches);
                long startNs = System.nanoTime();
                pass(searches);
                if (HURRY.tryAcquire(REST_PER_WORK * (System.nanoTime() - startNs), TimeUnit.NANOSECONDS)) {
                    HURRY.drainPermits();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void pass(List<WriterSearch> searches) {
        for (int pid : ProcFiles.allProcesses()) {
            Set<Long> inodes = FileWriters.inodesOf(pid);
            searches.stream().filter(search -> inodes.contains(search.inode)).forEach(search -> search.found.add(pid));
        }
        searches.forEach(search -> search.done.countDown());
    }

    boolean isDone() {
        return done.getCount() == 0;
    }

    /** False if the time is up first. */
    boolean await(long timeoutNs) {
        if (WANTED.contains(this)) {
            HURRY.release();
        }
        try {
            return done.await(timeoutNs, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Once it is done. Their files may be on other devices. */
    List<Integer> candidates() {
        return found;
    }
}
