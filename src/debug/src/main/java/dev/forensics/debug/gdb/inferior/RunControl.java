package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Position;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.linux.ForensicsException;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Moves a timeline as a debugger expects of a process whose threads it can hold still. */
final class RunControl {
    private final Timeline timeline;
    private final AtomicBoolean isInterrupted;

    /** Where a lone step began during which other threads ran, unwatched. A run that follows it starts from there. */
    private @Nullable Unwatched unwatched;

    private record Unwatched(Position from, Position to, Direction direction) {}

    RunControl(Timeline timeline, AtomicBoolean isInterrupted) {
        this.timeline = timeline;
        this.isInterrupted = isInterrupted;
    }

    Halt go(ResumeRequest resume, Traps traps) {
        Unwatched missed = unwatched;
        unwatched = null;
        ResumeRequest.Range range = resume.step();
        if (range == null) {
            if (missed != null && missed.direction == resume.direction() && missed.to.equals(timeline.position())) {
                timeline.seek(missed.from);
            }
            return run(resume, traps);
        }
        while (true) {
            Halt halt = resume.isAlone() ? stepAlone(resume, traps) : step(resume, traps);
            long pc = pcOf(resume.tid());
            if (!(halt.stop() instanceof TravelStop.Stepped)
                    || !range.contains(pc)
                    || traps.breakpoints().contains(pc)) {
                return halt;
            }
        }
    }

    private long pcOf(int tid) {
        return timeline.thread(tid).map(thread -> thread.registers().pc()).orElse(0L);
    }

    /** The timeline may still hold an interrupt that has been reported since. */
    private TravelStop move(Supplier<TravelStop> journey) {
        TravelStop stop = new TravelStop.Interrupted();
        while (stop instanceof TravelStop.Interrupted && !isInterrupted.get()) {
            stop = journey.get();
        }
        return stop;
    }

    private Halt run(ResumeRequest resume, Traps traps) {
        while (true) {
            long fromEvent = timeline.event();
            Position from = timeline.position();
            TravelStop stop = move(() -> timeline.run(resume.direction(), traps));
            if (stop instanceof TravelStop.Landed) {
                return land(resume, from);
            }
            if (resume.isAlone()
                    && resume.direction() == Direction.FORWARD
                    && timeline.thread(resume.tid()).isEmpty()) {
                seekExit(resume.tid(), fromEvent);
                return new Halt(new TravelStop.EndOfHistory(), resume.tid());
            }
            Halt halt = new Halt(stop, timeline.currentTid());
            if (!resume.isAlone() || halt.tid() == resume.tid()) {
                return halt;
            } else if (!isTrap(stop) || isFatal(stop)) {
                return haltOf(resume, isFatal(stop) ? new TravelStop.EndOfHistory() : stop);
            }
        }
    }

    /** gdb takes no answer from another thread than the one that it let run alone. */
    private Halt land(ResumeRequest resume, Position from) {
        boolean hasThread = timeline.thread(resume.tid()).isPresent();
        if (resume.isAlone() && !hasThread) {
            timeline.seek(from);
            throw new ForensicsException(
                    "thread " + resume.tid() + " does not exist on the other side of the observed time;"
                            + " go there with 'monitor goto', or without scheduler-locking and breakpoints at this place");
        }
        boolean keepsThread =
                resume.isAlone() || (hasThread && timeline.signal().isEmpty());
        return new Halt(new TravelStop.Landed(), keepsThread ? resume.tid() : timeline.currentTid());
    }

    /** With its only running thread gone, a process has nothing more to do, so the run must not have passed the exit. */
    private void seekExit(int tid, long eventInLife) {
        long alive = eventInLife;
        for (long gone = timeline.event(); gone - alive > 1; ) {
            long middle = alive + (gone - alive) / 2;
            timeline.seekEvent(middle);
            if (timeline.thread(tid).isPresent()) {
                alive = middle;
            } else {
                gone = middle;
            }
        }
        timeline.seekEvent(alive);
    }

    private static boolean isTrap(TravelStop stop) {
        return stop instanceof TravelStop.Breakpoint
                || stop instanceof TravelStop.Watch
                || stop instanceof TravelStop.Signal;
    }

    private static boolean isFatal(TravelStop stop) {
        return stop instanceof TravelStop.Signal signal && signal.fatal();
    }

    private Halt haltOf(ResumeRequest resume, TravelStop stop) {
        return new Halt(
                stop,
                !isTrap(stop) && timeline.thread(resume.tid()).isPresent() ? resume.tid() : timeline.currentTid());
    }

    /** Going forwards, gdb must hear of every signal, or it would take the handler for the next line. */
    private Halt step(ResumeRequest resume, Traps traps) {
        Traps wanted = resume.direction() == Direction.FORWARD
                ? new Traps(traps.breakpoints(), traps.watchpoints(), signal -> true)
                : traps;
        Position from = timeline.position();
        TravelStop stop = move(() -> timeline.step(resume.direction(), resume.tid(), wanted));
        return stop instanceof TravelStop.Landed ? land(resume, from) : haltOf(resume, stop);
    }

    /** This is how gdb steps off a breakpoint, and it fails an assertion if another thread answers. */
    private Halt stepAlone(ResumeRequest resume, Traps traps) {
        Position from = timeline.position();
        long fromPc = pcOf(resume.tid());
        Halt halt = step(resume, new Traps(Set.of(), traps.watchpoints(), signal -> false));
        if (halt.tid() != resume.tid() && isTrap(halt.stop())) {
            timeline.seek(from);
            TravelStop stop = move(() -> timeline.step(resume.direction(), resume.tid()));
            halt = haltOf(resume, isFatal(stop) ? new TravelStop.EndOfHistory() : stop);
        }
        if (halt.tid() != resume.tid()) {
            // The thread ends with this step.
            timeline.seek(from);
            halt = new Halt(new TravelStop.EndOfHistory(), resume.tid());
        }
        long pc = pcOf(resume.tid());
        if ((halt.stop() instanceof TravelStop.EndOfHistory || halt.stop() instanceof TravelStop.EndOfExact)
                && pc != fromPc) {
            halt = new Halt(new TravelStop.Stepped(), resume.tid());
        }
        if (halt.stop() instanceof TravelStop.Stepped
                && !from.isInSameLegAs(timeline.position())
                && !traps.breakpoints().contains(pc)) {
            unwatched = new Unwatched(from, timeline.position(), resume.direction());
        }
        return halt;
    }
}
