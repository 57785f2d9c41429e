package dev.forensics.daemon.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.daemon.host.Peer;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RequestQueueTest {
    private static final int FLOOD = 5000;

    private final RequestQueue queue = new RequestQueue();
    private final CompletableFuture<Boolean> release = new CompletableFuture<>();
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private final Semaphore done = new Semaphore(0);

    private int flood(IntFunction<Peer> asker) {
        return (int) IntStream.range(0, FLOOD)
                .filter(index -> queue.offer(asker.apply(index), () -> {
                    threads.add(Thread.currentThread());
                    release.join();
                    done.release();
                }))
                .count();
    }

    private void assertServed(Peer peer) throws InterruptedException {
        CountDownLatch answered = new CountDownLatch(1);
        assertThat(queue.offer(peer, answered::countDown)).isTrue();
        assertThat(answered.await(1, TimeUnit.MINUTES)).isTrue();
    }

    private void assertFinishedBy(int mostThreads, int taken) throws InterruptedException {
        release.complete(true);
        assertThat(done.tryAcquire(taken, 1, TimeUnit.MINUTES)).isTrue();
        assertThat(taken).isBetween(mostThreads + 1, FLOOD - 1);
        assertThat(threads).hasSizeLessThanOrEqualTo(mostThreads);
    }

    @Test
    void oneUsersStuckRequestsHoldUpNobodyElse() throws InterruptedException {
        int taken = flood(index -> new Peer(1, 70_000, 1));
        assertServed(new Peer(1, 70_001, 1));
        assertFinishedBy(RequestQueue.THREADS_PER_USER, taken);
    }

    @Test
    void manyUsersDoNotHoldUpTheAdministrator() throws InterruptedException {
        int taken = flood(index -> new Peer(1, 70_000 + index, 1));
        assertServed(new Peer(1, 0, 0));
        assertFinishedBy(RequestQueue.ORDINARY_THREADS, taken);
    }

    @Test
    void theAdministratorIsBoundedToo() throws InterruptedException {
        assertFinishedBy(RequestQueue.ADMINISTRATOR_THREADS, flood(index -> new Peer(1, 0, 0)));
    }
}
