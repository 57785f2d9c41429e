import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Two threads deadlock over a monitor and a ReentrantLock, and a third waits to be notified. Two more wait for each other, one with a timeout. Then it halts. */
public final class Locks {
    static final class Ledger {}

    static final Ledger LEDGER = new Ledger();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final CountDownLatch BOTH = new CountDownLatch(2);

    public static void main(String[] arguments) throws Exception {
        startTimedCycle();
        Thread first = new Thread(Locks::monitorThenLock, "first");
        Thread second = new Thread(Locks::lockThenMonitor, "second");
        Thread idle = new Thread(Locks::idle, "idle");
        first.start();
        second.start();
        idle.start();
        while (!LOCK.hasQueuedThreads()
                || first.getState() != Thread.State.WAITING
                || second.getState() != Thread.State.BLOCKED
                || idle.getState() != Thread.State.WAITING) {
            Thread.sleep(10);
        }
        if (Runtime.version().feature() >= 21) {
            Thread parked = startVirtual(() -> descend(3, LOCK::lock));
            while (parked.getState() != Thread.State.WAITING) {
                Thread.sleep(10);
            }
            startVirtual(() -> descend(40, Locks::haltAfterParking)).join();
        }
        Runtime.getRuntime().halt(3);
    }

    static void startTimedCycle() throws InterruptedException {
        ReentrantLock one = new ReentrantLock();
        ReentrantLock other = new ReentrantLock();
        Thread stubborn = new Thread(() -> {
            other.lock();
            one.lock();
        }, "stubborn");
        Thread patient = new Thread(() -> {
            one.lock();
            stubborn.start();
            try {
                while (!other.isLocked()) {
                    Thread.sleep(1);
                }
                other.tryLock(1, TimeUnit.HOURS);
            } catch (InterruptedException interrupted) {
                throw new IllegalStateException(interrupted);
            }
        }, "patient");
        patient.start();
        while (!other.hasQueuedThreads()
                || patient.getState() != Thread.State.TIMED_WAITING
                || stubborn.getState() != Thread.State.WAITING) {
            Thread.sleep(10);
        }
    }

    static Thread startVirtual(Runnable task) throws ReflectiveOperationException {
        return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    }

    static void descend(int depth, Runnable bottom) {
        if (depth == 0) {
            bottom.run();
        } else {
            descend(depth - 1, bottom); // descends
        }
    }

    /** Most of its callers then stay in the heap. */
    static void haltAfterParking() {
        LockSupport.parkNanos(50_000_000);
        Runtime.getRuntime().halt(3);
    }

    static void meet() {
        BOTH.countDown();
        while (BOTH.getCount() > 0) {
            Thread.yield();
        }
    }

    static void monitorThenLock() {
        synchronized (LEDGER) {
            meet();
            LOCK.lock(); // first waits
        }
    }

    static void lockThenMonitor() {
        LOCK.lock();
        meet();
        synchronized (LEDGER) {
            LOCK.unlock();
        }
    }

    static synchronized void idle() {
        try {
            Locks.class.wait();
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }
}
