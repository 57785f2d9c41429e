package dev.forensics.tests.faults;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/** Makes one request after another, keeps the first that fails, and times them all. */
final class Client implements AutoCloseable {
    private static final long PAUSE_NS = 4_000_000;

    /** Throws unless the reply is exactly right. */
    interface Request {
        void make(long number) throws IOException;
    }

    final String name;
    private final Thread thread;
    private final AtomicLong answered = new AtomicLong();
    private final AtomicLong longestNs = new AtomicLong();
    private final AtomicReference<Throwable> failure = new AtomicReference<>();
    private volatile boolean isClosed;

    Client(String name, Request request) {
        this.name = name;
        thread = new Thread(() -> run(request), "client of " + name);
        thread.setDaemon(true);
        thread.start();
    }

    private void run(Request request) {
        try {
            while (!isClosed) {
                long startNs = System.nanoTime();
                request.make(answered.get() + 1);
                longestNs.accumulateAndGet(System.nanoTime() - startNs, Math::max);
                answered.incrementAndGet();
                LockSupport.parkNanos(PAUSE_NS);
            }
        } catch (IOException | RuntimeException | AssertionError e) {
            failure.set(e);
        }
    }

    /** Returns once a request that began after this call has its reply. */
    void awaitReply() {
        long wanted = answered.get() + 2;
        Waiting.until("a reply from " + name, answered::get, count -> count >= wanted || failure.get() != null);
        if (failure.get() != null) {
            throw new AssertionError(name + " lost a request", failure.get());
        }
    }

    long answered() {
        return answered.get();
    }

    /** Since the last call. */
    long takeLongestMs() {
        return longestNs.getAndSet(0) / 1_000_000;
    }

    @Override
    public void close() {
        isClosed = true;
    }
}
