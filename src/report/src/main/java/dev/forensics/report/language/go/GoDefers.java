package dev.forensics.report.language.go;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The calls that a goroutine has deferred and not yet made. */
final class GoDefers {
    private static final int MOST_IN_FRAME = 8;

    /** @param receiver the first thing that the statement evaluated */
    record Deferred(String function, long receiver) {}

    private GoDefers() {}

    static List<Deferred> of(GoScheduler scheduler, Goroutine goroutine) {
        List<Long> closures = new ArrayList<>();
        for (long record : scheduler.chain(scheduler.word(goroutine.address(), "g._defer"), "_defer.link")) {
            closures.add(scheduler.word(record, "_defer.fn"));
        }
        goroutine.compiled().forEach(frame -> addInFrame(scheduler, frame, closures));
        return closures.stream()
                .flatMap(closure -> callOf(scheduler, closure).stream())
                .toList();
    }

    /** A function with a few defers outside loops keeps a bit and a closure for each in its frame. */
    private static void addInFrame(GoScheduler scheduler, GoFrame.Compiled frame, List<Long> closures) {
        // Before its first call a function may not have cleared the bits, which growing the stack comes before.
        if (frame.function().frameSize(frame.instruction()) == 0 || frame.instruction() == frame.pc()) {
            return;
        }
        frame.function().data(GoFunction.DEFERS).ifPresent(data -> {
            GoTable.Numbers numbers = scheduler.table().new Numbers(data);
            int pending = scheduler.view().readUnsignedByte(frame.localsEnd() - numbers.next());
            boolean hasSlots = scheduler.table().version.hasDeferSlots();
            int slotsOrCount = numbers.next();
            for (int i = (hasSlots ? MOST_IN_FRAME : Math.min(slotsOrCount, MOST_IN_FRAME)) - 1; i >= 0; i--) {
                long distance = hasSlots ? slotsOrCount - (long) i * Long.BYTES : numbers.next();
                if ((pending >> i & 1) != 0) {
                    closures.add(scheduler.view().readLong(frame.localsEnd() - distance));
                }
            }
        });
    }

    private static Optional<Deferred> callOf(GoScheduler scheduler, long closure) {
        return scheduler
                .table()
                .functionAt(scheduler.view().readLong(closure))
                .flatMap(GoFunction::wrapped)
                .map(function -> new Deferred(function.name, scheduler.view().readLong(closure + Long.BYTES)));
    }
}
