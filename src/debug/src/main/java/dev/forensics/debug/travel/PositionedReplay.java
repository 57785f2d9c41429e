package dev.forensics.debug.travel;

import dev.forensics.linux.abi.Signals;
import dev.forensics.replay.engine.ClosedPage;
import dev.forensics.replay.engine.GroupReplay;
import dev.forensics.replay.engine.RunSpan;
import dev.forensics.replay.engine.TrapHandler;
import dev.forensics.replay.engine.UntrappedInstruction;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventTag;
import dev.forensics.x86.cpu.Registers;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A replay that stands at one position of a history. It can only go forwards, or be copied. */
final class PositionedReplay implements AutoCloseable {
    final History history;
    /** In a leg that has an {@link #endPc}: how many more arrivals there end it. */
    long visitsLeft;

    private GroupReplay group;
    private Position position;
    private @Nullable OriginalCode code;

    PositionedReplay(History history, int stretch) {
        this(history, history.stretch(stretch).restore(history.sandbox), new RecordPosition(stretch, 0).start());
    }

    private PositionedReplay(History history, GroupReplay group, Position position) {
        this.history = history;
        this.group = group;
        this.position = position;
    }

    PositionedReplay copy() {
        PositionedReplay copy = new PositionedReplay(history, Stretch.copyOf(group), position);
        copy.visitsLeft = visitsLeft;
        return copy;
    }

    Position position() {
        return position;
    }

    RecordPosition place() {
        return position.place;
    }

    /** Notes where a run inside the leg has led. */
    void arriveAt(Position reached) {
        position = reached;
    }

    GroupReplay group() {
        return group;
    }

    Stretch stretch() {
        return history.stretch(place().stretch());
    }

    long timeNs() {
        return Math.max(group.timeNs(), stretch().timeNs);
    }

    ReplayProcess process() {
        return group.process(history.process.serial())
                .orElseThrow(() -> new Diverged(0, "the process has ended too early"));
    }

    /** Whose turn it is, or {@link StretchIndex#OTHER}. */
    int tid() {
        return stretch().index().threadAt(place().record());
    }

    ReplayThread thread() {
        return group.currentThread();
    }

    long pc() {
        return thread().registers().pc();
    }

    List<ThreadImage> threads() {
        return process().threads().stream().map(this::imageOf).toList();
    }

    ThreadImage imageOf(ReplayThread thread) {
        return process()
                .imageOf(thread)
                .withName(history.nameOf(thread.tid(), place().stretch()).orElse(thread.name()));
    }

    OriginalCode code() {
        if (code == null) {
            code = new OriginalCode(
                    process(), history.recording.file(), stretch().image.trampolineAreas());
        }
        return code;
    }

    boolean isLeg() {
        return stretch().index().isLeg(place().record());
    }

    boolean isAfterLastRecord() {
        return place().record() >= stretch().index().length();
    }

    /** The next record's tag, or zero after the last. */
    int tag() {
        return !isAfterLastRecord() && group.reader().peek()
                ? group.reader().cursor().tag()
                : 0;
    }

    /** Whether a run of events can begin at the next record. */
    boolean isAtFedRecord() {
        return tag() == EventTag.REACH || (tag() != 0 && group.reader().cursor().isFed());
    }

    /** The next record, if it is one of the rare kinds. */
    @Nullable
    Event event() {
        return tag() < EventTag.MEMORY
                ? null
                : history.recording.event(group.reader().cursor());
    }

    Optional<TravelStop.Signal> signal() {
        return tag() == EventTag.SIGNAL && tid() != StretchIndex.OTHER && event() instanceof Event.Signal signal
                ? Optional.of(new TravelStop.Signal(signal.number(), signal.code(), signal.address(), signal.fatal()))
                : Optional.empty();
    }

    /** Where this leg ends, if the thread would not stop there by itself. */
    OptionalLong endPc() {
        Event event = event();
        if (event instanceof Event.Preempt preempt) {
            return OptionalLong.of(preempt.registers().pc());
        }
        if (event instanceof Event.Step step) {
            return OptionalLong.of(step.pc());
        }
        if (event instanceof Event.Signal signal
                && (signal.origin() == Event.SignalOrigin.EMULATED_FAULT || signal.number() == Signals.SIGBUS)) {
            return OptionalLong.of(signal.registers().pc());
        }
        return event instanceof Event.Instruction instruction && UntrappedInstruction.isOne(process(), instruction)
                ? OptionalLong.of(instruction.pc())
                : OptionalLong.empty();
    }

    /** Whether this leg only ends the thread's turn, and nothing happens to the program there. */
    boolean endsUnnoticed() {
        return tag() == EventTag.PREEMPT || tag() == EventTag.TOUCH || tag() == EventTag.STEP;
    }

    /** The registers at which this leg ends, if that is just before an instruction that touches shared memory. */
    Optional<Registers> touchRegisters() {
        return tag() == EventTag.TOUCH
                        && event() instanceof Event.Touch touch
                        && !ClosedPage.isByRepeatedInstruction(process(), touch)
                ? Optional.of(touch.registers())
                : Optional.empty();
    }

    /** Whether the thread has an instruction left to execute before the next record. */
    boolean canRun() {
        if (!isLeg() || position.isEnd()) {
            return false;
        }
        OptionalLong endPc = position.moves.isEmpty() ? endPc() : OptionalLong.empty();
        if (endPc.isEmpty()) {
            return touchRegisters()
                    .filter(thread().registers()::hasSamePcAndGeneral)
                    .isEmpty();
        }
        if ((tag() != EventTag.INSTRUCTION || awaitsItsInstruction())
                && tag() != EventTag.STEP
                && !history.visitsToEnd.containsKey(place())) {
            try (PositionedReplay scout = copy()) {
                scout.play(1, RunSpan.THREAD, TrapHandler.NONE, true);
            }
        }
        visitsLeft = history.visitsToEnd.getOrDefault(place(), 1L) - (pc() == endPc.getAsLong() ? 1 : 0);
        return visitsLeft > 0;
    }

    /** Other code may run at its address first. */
    private boolean awaitsItsInstruction() {
        return event() instanceof Event.Instruction instruction
                && !new UntrappedInstruction(process(), instruction).isInPlace();
    }

    void make(Move move) {
        if (!canRun()) {
            position = place().end();
            return;
        }
        try (Leg leg = new Leg(this, move, Traps.NONE, Leg.Pace.RUNNING)) {
            leg.finish();
        }
    }

    /** Has the engine play at least one record, and at most so many. After the last it passes to the next stretch. */
    void play(int mostRecords, TrapHandler trapHandler) {
        play(mostRecords, RunSpan.THREAD, trapHandler);
    }

    void play(int mostRecords, RunSpan span, TrapHandler trapHandler) {
        play(mostRecords, span, trapHandler, false);
    }

    /** Counting the visits that lead to a fingerprint is nearly free, except in generated code. */
    private void play(int mostRecords, RunSpan span, TrapHandler trapHandler, boolean mustCount) {
        if (isAfterLastRecord()) {
            passCheckpoint();
            return;
        }
        int tag = tag();
        boolean findsMoment =
                (tag == EventTag.PREEMPT || tag == EventTag.SIGNAL || (tag == EventTag.INSTRUCTION && mustCount))
                        && isLeg()
                        && position.moves.isEmpty()
                        && (mustCount || !endsInGeneratedCode());
        group.countVisits(findsMoment);
        group.play(Math.min(mostRecords, stretch().index().length() - place().record()), span, trapHandler);
        if (findsMoment) {
            history.visitsToEnd.put(place(), group.countedVisits());
        }
        if (tag == EventTag.PATCH || tag == EventTag.MAP || tag == EventTag.ADDRESS_SPACE || tag == EventTag.MEMORY) {
            code = null;
        }
        position = new RecordPosition(place().stretch(), stretch().recordOf(group.reader())).start();
    }

    private boolean endsInGeneratedCode() {
        return endPc().stream()
                .anyMatch(pc ->
                        process().space().at(pc).filter(Mapping::isWritable).isPresent());
    }

    private void passCheckpoint() {
        int next = place().stretch() + 1;
        if (history.isContinued(next - 1)) {
            history.stretch(next).receive(group);
        } else {
            group.close();
            group = history.stretch(next).restore(history.sandbox);
        }
        code = null;
        position = new RecordPosition(next, 0).start();
    }

    /** How many records may be played without passing a place. */
    int recordsBefore(RecordPosition limit) {
        return limit.stretch() == place().stretch() ? limit.record() - place().record() : Integer.MAX_VALUE;
    }

    @Override
    public void close() {
        group.close();
    }
}
