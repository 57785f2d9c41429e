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
 * again and again instead, and the later ones are for a stop that comes while that thread is behind.
 */
public final class ThawTimer implements AutoCloseable {
    private static final long[] DELAYS_MS = {4, 10, 30, 100, 700, 3000};
    private static final long REWIND_MS = 2;
    private static final int CLOCK_MONOTONIC = 1;
    private static final long[] TIMERS =
            Arrays.stream(DELAYS_MS).map(unused -> create()).toArray();
    private static final Object LOCK = new Object();

    private static int users;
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
            if (users == Math.max(change, 0)) {
                wind();
                LOCK.notifyAll();
            }
        }
    }

    /** A delay of zero disarms a timer. */
    private static void wind() {
        for (int index = 0; index < TIMERS.length; index++) {
            long delayMs = users > 0 ? DELAYS_MS[index] : 0;
            NativeBuffer time = NativeBuffer.arguments(32);
            time.bytes().putLong(16, delayMs / 1000).putLong(24, TimeUnit.MILLISECONDS.toNanos(delayMs % 1000));
            Kernel.call(Call.TIMER_SETTIME, TIMERS[index], 0, time.address(), 0);
        }
    }

    private static void keepWinding() {
        synchronized (LOCK) {
            try {
                while (true) {
                    LOCK.wait(users > 0 ? REWIND_MS : 0);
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
