package dev.forensics.daemon.host;

import java.util.concurrent.atomic.AtomicInteger;

/** A background task that is asked for more often than it need run. It never has more than one thread. */
public final class CoalescedTask implements Runnable {
    private final Runnable task;
    private final AtomicInteger requests = new AtomicInteger();

    public CoalescedTask(Runnable task) {
        this.task = task;
    }

    /** Returns at once. The task begins afterwards at least once. */
    @Override
    public void run() {
        if (requests.getAndIncrement() == 0) {
            Background.run(() -> {
                for (int served = requests.get(); served > 0; served = requests.addAndGet(-served)) {
                    Background.logFailureOf(task);
                }
            });
        }
    }
}
