package dev.forensics.tests.harm;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** A daemon takes seconds to start, so one kill serves several programs. It comes when each is at its moment. */
final class SharedKill {
    private final AtomicInteger awaited;
    private final CompletableFuture<Void> imminent = new CompletableFuture<>();
    private final CompletableFuture<Void> death;

    SharedKill(List<DefaultDaemon> daemons, int tickets, long delayNs) {
        awaited = new AtomicInteger(tickets);
        death = imminent.thenRunAsync(
                () -> {
                    LockSupport.parkNanos(delayNs);
                    daemons.forEach(DefaultDaemon::kill);
                },
                task -> new Thread(task).start());
    }

    /** The daemon lives while a ticket is open. */
    final class Ticket implements AutoCloseable {
        private boolean isClosed;

        void awaitOthers() {
            close();
            imminent.join();
        }

        void awaitDeath() {
            death.join();
        }

        @Override
        public synchronized void close() {
            if (!isClosed && awaited.decrementAndGet() == 0) {
                imminent.complete(null);
            }
            isClosed = true;
        }
    }
}
