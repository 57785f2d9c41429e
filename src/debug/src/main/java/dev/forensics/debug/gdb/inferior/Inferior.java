package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Diversion;
import dev.forensics.debug.travel.ForeignTurn;
import dev.forensics.debug.travel.ObservedRemarks;
import dev.forensics.debug.travel.ProgramState;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.CpuFeature;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The recorded process as a debugger sees it. The first write makes a throw-away copy, which is shown from then on. A
 * thread that was sent elsewhere, as for a function call, runs in that copy. Any other move drops it.
 */
public final class Inferior implements AutoCloseable {
    private final Timeline timeline;
    private final TrapSet traps = new TrapSet();
    private final AtomicBoolean isInterrupted = new AtomicBoolean();
    private final RunControl runControl;
    private volatile @Nullable Diversion copy;
    private volatile boolean isCopyRunning;
    private int changedTid;

    public Inferior(Timeline timeline) {
        this.timeline = timeline;
        this.runControl = new RunControl(timeline, isInterrupted);
    }

    public int pid() {
        return timeline.process().pid();
    }

    public ProgramState state() {
        Diversion present = copy;
        return present == null ? timeline : present;
    }

    public TrapSet traps() {
        return traps;
    }

    public boolean hasCpuFeature(CpuFeature feature) {
        return timeline.manifest().host().has(feature);
    }

    /** Without the recorder's own. */
    public List<Mapping> mappings() {
        return state().mappings().stream()
                .filter(mapping -> !timeline.isTrampoline(mapping.start()))
                .toList();
    }

    /** Key and value in turn. */
    public List<Long> auxiliaryVector() {
        return timeline.auxiliaryVector();
    }

    /** For a debugger that has not moved it yet. */
    public Halt present() {
        return new Halt(
                timeline.signal().map(TravelStop.class::cast).orElse(new TravelStop.Stepped()), timeline.currentTid());
    }

    Timeline timeline() {
        return timeline;
    }

    private Diversion copy() {
        Diversion present = copy;
        if (present == null) {
            present = timeline.diversion();
            copy = present;
        }
        return present;
    }

    /** False if not all of it is mapped. */
    public boolean write(long address, byte[] bytes) {
        return copy().write(address, bytes);
    }

    public void setRegisters(ThreadImage thread) {
        copy().setRegisters(thread);
        changedTid = thread.tid();
    }

    /** {@code output} gets what a copy writes to stdout and stderr. */
    public Halt resume(ResumeRequest resume, Consumer<byte[]> output) {
        Halt halt;
        if (resume.direction() == Direction.FORWARD && isDiverted()) {
            halt = new Halt(runCopy(resume, output), changedTid);
        } else {
            dropCopy();
            halt = runControl.go(resume, traps.all());
        }
        if (halt.stop() instanceof TravelStop.Interrupted) {
            isInterrupted.set(false);
        }
        return halt;
    }

    /** What the user must be told about where a move has ended. */
    public List<String> remarksOn(Direction direction, Halt halt) {
        if (halt.stop() instanceof TravelStop.Watch watch && watch.cause() == TravelStop.Cause.ELSEWHERE) {
            return timeline.foreignTurn(watch.address()).map(ForeignTurn::describe).stream()
                    .toList();
        }
        return new ObservedRemarks(timeline).afterMove(direction, halt.stop());
    }

    private boolean isDiverted() {
        return !placeOfChangedThread(state()).equals(placeOfChangedThread(timeline));
    }

    private Optional<List<Long>> placeOfChangedThread(ProgramState state) {
        return state.thread(changedTid)
                .map(thread ->
                        List.of(thread.registers().pc(), thread.registers().stackPointer()));
    }

    private TravelStop runCopy(ResumeRequest resume, Consumer<byte[]> output) {
        isCopyRunning = true;
        try {
            return isInterrupted.get()
                    ? new TravelStop.Interrupted()
                    : copy().run(changedTid, traps.all(), resume.step() != null, output);
        } finally {
            isCopyRunning = false;
        }
    }

    /** Ends the present move, or else the next. Any thread may call it. */
    public void interrupt() {
        isInterrupted.set(true);
        timeline.interrupt();
        Diversion present = copy;
        if (present != null && isCopyRunning) {
            present.interrupt();
        }
    }

    void dropCopy() {
        Diversion present = copy;
        copy = null;
        changedTid = 0;
        if (present != null) {
            present.close();
        }
    }

    @Override
    public void close() {
        dropCopy();
    }
}
