package dev.forensics.linux.proc;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Tells its owner when one of some processes ends. One thread waits for all the watches of this JVM. */
public final class EndWatch implements AutoCloseable {
    private static final int ADD = 1;
    private static final int READABLE_ONCE = 1 | 1 << 30;
    private static final int EVENT_DATA_AT = 4;
    private static final AtomicLong LAST_ID = new AtomicLong();
    private static final Map<Long, Runnable> OWNERS = new ConcurrentHashMap<>();

    /** Negative until the first watch needs it. */
    private static long epoll = -1;

    private final long id = LAST_ID.incrementAndGet();

    /** {@code onEnd} must be quick, and may still run just after {@link #close}. */
    public EndWatch(Runnable onEnd) {
        OWNERS.put(id, onEnd);
    }

    /** Until the process ends, if it has not already, or its handle is closed. False if the kernel has no room. */
    public boolean add(PidHandle process) {
        long queue = queue();
        NativeBuffer event = NativeBuffer.arguments(0);
        event.bytes().putInt(0, READABLE_ONCE).putLong(EVENT_DATA_AT, id);
        long result = Kernel.call(Call.EPOLL_CTL, queue, ADD, process.number(), event.address());
        return result == 0 || result == -Errno.EEXIST;
    }

    private static synchronized long queue() {
        if (epoll < 0) {
            long created = Kernel.call(Call.EPOLL_CREATE1, Descriptor.CLOSE_ON_EXEC);
            if (created >= 0) {
                Thread waiter = new Thread(() -> tellOwners(created), "end watch");
                waiter.setDaemon(true);
                waiter.start();
            }
            epoll = created;
        }
        return epoll;
    }

    private static void tellOwners(long queue) {
        NativeBuffer event = NativeBuffer.arguments(0);
        while (true) {
            try {
                Kernel.require(Kernel.callToEnd(Call.EPOLL_WAIT, queue, event.address(), 1, -1), "wait for processes");
                OWNERS.getOrDefault(event.bytes().getLong(EVENT_DATA_AT), () -> {})
                        .run();
            } catch (OutOfMemoryError ignored) {
                // Its owner then finds that end at its next look.
            }
        }
    }

    @Override
    public void close() {
        OWNERS.remove(id);
    }
}
