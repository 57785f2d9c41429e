package dev.forensics.record.inject;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * A ptrace stop has no deadline: if the recorder were stopped while it traces a thread, the service would stand still
 * too. So for as long as it traces, kernel timers are about to send the recorder SIGCONT. The same goes for changing
 * code: a recorder that woke after the agent's deadline would write under running threads.
 *
 * <p>A periodic timer will not do, since Linux 6.13 parks it once its signal has been ignored. A thread winds these up
 * again and again instead, and the later ones are for a stop that comes while that thread is behind. Setting a timer is
 * slow in a virtual machine, so that thread also disarms them, and finds them wanted again if users come thick and fast.
 */
public final class ThawTimer implements AutoCloseable {
    private static final long[] DELAYS_MS = {4, 10, 30, 100, 700, 3000};
    private static final long REWIND_MS = 2;
    private static final long SECOND_NS = 1_000_000_000;
    private static final int CLOCK_MONOTONIC = 1;
    private static final long[] TIMERS =
            Arrays.stream(DELAYS_MS).map(unused -> create()).toArray();
    private static final Object LOCK = new Object();

    /** When each was last set. */
    private static final long[] WOUND_NS = new long[DELAYS_MS.length];

    private static int users;
    private static boolean isArmed;
    private boolean isOpen = true;

    static {
        Thread winder = new Thread(ThawTimer::keepWinding, "thaw timer");
        winder.setDaemon(true);
        winder.start();
    }

    public ThawTimer() {
        changeUsers(1);
    }

    public static void during(Runnable work) {
        ThawTimer thaw = new ThawTimer();
        try (thaw) {
            work.run();
        }
    }

    private static long create() {
        NativeBuffer event = NativeBuffer.arguments(128);
        event.bytes().putInt(8, Signals.SIGCONT).putInt(120, -1);
        Kernel.call(Call.TIMER_CREATE, CLOCK_MONOTONIC, event.address(), event.address() + 120);
        return event.bytes().getInt(120);
    }

    private static void changeUsers(int change) {
        synchronized (LOCK) {
            users += change;
            if (change > 0) {
                boolean wasArmed = isArmed;
                wind();
                if (!wasArmed) {
                    LOCK.notifyAll();
                }
            }
        }
    }

    /** Sets those that have run for a quarter of their time. */
    private static void wind() {
        boolean arms = users > 0;
        long nowNs = System.nanoTime();
        for (int index = 0; index < TIMERS.length; index++) {
            long delayNs = TimeUnit.MILLISECONDS.toNanos(DELAYS_MS[index]);
            if (arms != isArmed || (arms && nowNs - WOUND_NS[index] > delayNs / 4)) {
                set(TIMERS[index], arms ? delayNs : 0);
                WOUND_NS[index] = nowNs;
            }
        }
        isArmed = arms;
    }

    /** A delay of zero disarms it. */
    private static void set(long timer, long delayNs) {
        NativeBuffer time = NativeBuffer.arguments(32);
        time.bytes().putLong(16, delayNs / SECOND_NS).putLong(24, delayNs % SECOND_NS);
        Kernel.call(Call.TIMER_SETTIME, timer, 0, time.address(), 0);
    }

    private static void keepWinding() {
        synchronized (LOCK) {
            try {
                while (true) {
                    LOCK.wait(isArmed ? REWIND_MS : 0);
                    wind();
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public void close() {
        if (isOpen) {
            isOpen = false;
            changeUsers(-1);
        }
    }
}
