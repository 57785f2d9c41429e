package dev.forensics.report.language.go;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One thing that a goroutine is parked on. In a select there are several.
 *
 * @param address of the channel, the lock or the group, and zero for a nil channel
 */
record GoBlocking(Kind kind, long address) {
    enum Kind {
        RECEIVE("to receive from the channel"),
        SEND("to send to the channel"),
        MUTEX("for the mutex"),
        WRITE_LOCK("to write-lock the RWMutex"),
        READ_LOCK("to read-lock the RWMutex"),
        GROUP("for the WaitGroup");

        final String words;

        Kind(String words) {
            this.words = words;
        }

        boolean isLock() {
            return this == MUTEX || this == WRITE_LOCK || this == READ_LOCK;
        }
    }

    /** A function of the sync package, and where in its receiver the semaphore lies. The first that matches holds. */
    private record Semaphore(String function, Kind kind, int offset) {}

    private static final List<Semaphore> SEMAPHORES = List.of(
            new Semaphore("sync.(*Mutex).lockSlow", Kind.MUTEX, 4),
            new Semaphore("internal/sync.(*Mutex).lockSlow", Kind.MUTEX, 4),
            new Semaphore("sync.(*RWMutex).Lock", Kind.WRITE_LOCK, 8),
            new Semaphore("sync.(*RWMutex).RLock", Kind.READ_LOCK, 12),
            new Semaphore("sync.(*WaitGroup).Wait", Kind.GROUP, 8));

    /** How many frames lie between the parking and the function that says why. */
    private static final int NEAR = 6;

    static List<GoBlocking> of(GoScheduler scheduler, long goroutine, List<GoFrame.Compiled> stack) {
        if (scheduler.status(goroutine) != GoScheduler.WAITING) {
            return List.of();
        } else if (isIn(stack, "runtime.semacquire1")) {
            return onSemaphore(scheduler, goroutine, stack).stream().toList();
        }
        boolean receives = isIn(stack, "runtime.chanrecv");
        if (!receives && !isIn(stack, "runtime.chansend") && !isIn(stack, "runtime.selectgo")) {
            return List.of();
        }
        List<GoBlocking> waits = scheduler.chain(scheduler.word(goroutine, "g.waiting"), "sudog.waitlink").stream()
                .map(waiter -> onChannel(scheduler, waiter))
                .toList();
        return waits.isEmpty() && !isIn(stack, "runtime.selectgo")
                ? List.of(new GoBlocking(receives ? Kind.RECEIVE : Kind.SEND, 0))
                : waits;
    }

    static boolean isIn(List<GoFrame.Compiled> stack, String function) {
        return stack.stream().limit(NEAR).anyMatch(frame -> frame.calls(function));
    }

    private static GoBlocking onChannel(GoScheduler scheduler, long waiter) {
        long channel = scheduler.word(waiter, "sudog.c");
        long firstReceiver = scheduler.word(channel, "hchan.recvq");
        // Both queues are in use only if one select has the channel twice.
        boolean receives = firstReceiver != 0
                && (scheduler.word(channel, "hchan.sendq") == 0
                        || scheduler.chain(firstReceiver, "sudog.next").contains(waiter));
        return new GoBlocking(receives ? Kind.RECEIVE : Kind.SEND, channel);
    }

    /** The goroutine's entry in the semaphore's queue is one of the parked frame's variables. */
    private static Optional<GoBlocking> onSemaphore(
            GoScheduler scheduler, long goroutine, List<GoFrame.Compiled> stack) {
        Stream<Long> semaphores = stack.stream()
                .limit(NEAR)
                .filter(frame -> frame.is("runtime.semacquire1"))
                .flatMap(frame -> frame.livePointers(scheduler.view()).stream())
                .filter(waiter -> scheduler.word(waiter, "sudog.g") == goroutine)
                .map(waiter -> scheduler.word(waiter, "sudog.elem"));
        return semaphores
                .filter(scheduler.view()::isMapped)
                .findFirst()
                .flatMap(address -> SEMAPHORES.stream()
                        .filter(semaphore -> isIn(stack, semaphore.function))
                        .findFirst()
                        .map(semaphore -> new GoBlocking(semaphore.kind, address - semaphore.offset)));
    }
}
