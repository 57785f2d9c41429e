package dev.forensics.record.ring;

import java.util.concurrent.TimeUnit;

/**
 * The heap that the queues of all ring writers may take together. A queue may hold three times what is left free, so one
 * alone gets three quarters, and however many are flooded, some room stays for a quiet one.
 */
final class QueueBudget {
    static final QueueBudget OF_THIS_HEAP =
            new QueueBudget(Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 5 * 2));

    private static final int TIMES_FREE = 3;

    /** What a queued write takes besides its payload. */
    private static final int OVERHEAD_BYTES = 1024;

    private final long capacity;
    private long free;

    QueueBudget(long capacity) {
        this.capacity = capacity;
        this.free = capacity;
    }

    /** One writer's part. */
    final class Share {
        private long held;

        private long weightOf(int bytes) {
            return Math.min((long) bytes + OVERHEAD_BYTES, capacity * TIMES_FREE / (TIMES_FREE + 1));
        }

        long held() {
            synchronized (QueueBudget.this) {
                return held;
            }
        }

        long room() {
            synchronized (QueueBudget.this) {
                return Math.max(0, (TIMES_FREE * free - held) / (TIMES_FREE + 1));
            }
        }

        /** False if there has been no room for that long. */
        boolean take(int bytes, long timeoutMs) throws InterruptedException {
            long endNs = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
            synchronized (QueueBudget.this) {
                while (weightOf(bytes) > room()) {
                    long leftNs = endNs - System.nanoTime();
                    if (leftNs <= 0) {
                        return false;
                    }
                    TimeUnit.NANOSECONDS.timedWait(QueueBudget.this, leftNs);
                }
                held += weightOf(bytes);
                free -= weightOf(bytes);
                return true;
            }
        }

        void giveBack(int bytes) {
            synchronized (QueueBudget.this) {
                held -= weightOf(bytes);
                free += weightOf(bytes);
                QueueBudget.this.notifyAll();
            }
        }
    }
}
