package dev.forensics.record.inject;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;

/**
 * A ptrace stop has no deadline: if the recorder were stopped while it traces a thread, the service would stand still
 * too. So for as long as it traces, a kernel timer keeps sending the recorder SIGCONT. The same goes
 * for changing code: a recorder that woke after the agent's deadline would write under running threads.
 */
public final class ThawTimer implements AutoCloseable {
    private static final long PERIOD_NS = 100_000_000;
    private static final int CLOCK_MONOTONIC = 1;

    private int timer = -1;

    ThawTimer() {
        NativeBuffer event = NativeBuffer.arguments(128);
        event.bytes().putInt(8, Signals.SIGCONT).putLong(72, PERIOD_NS).putLong(88, PERIOD_NS);
        if (Kernel.call(Call.TIMER_CREATE, CLOCK_MONOTONIC, event.address(), event.address() + 120) == 0) {
            timer = event.bytes().getInt(120);
            Kernel.call(Call.TIMER_SETTIME, timer, 0, event.address() + 64, 0);
        }
    }

    public static void during(Runnable work) {
        ThawTimer thaw = new ThawTimer();
        try (thaw) {
            work.run();
        }
    }

    @Override
    public void close() {
        if (timer >= 0) {
            Kernel.call(Call.TIMER_DELETE, timer);
            timer = -1;
        }
    }
}
