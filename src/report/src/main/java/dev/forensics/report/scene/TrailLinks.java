package dev.forensics.report.scene;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.abi.Signals;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.x86.cpu.Registers;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes the links of a trail, most of them at the scene's present moment. */
public final class TrailLinks {
    private static final int MOST_STEPS_TO_CALLER = 8;

    private final CrashScene scene;
    private final Timeline timeline;
    /** From the start of the window. */
    private long endNs;

    TrailLinks(CrashScene scene, Timeline timeline) {
        this.scene = scene;
        this.timeline = timeline;
        this.endNs = timeline.endNs() - timeline.manifest().startNs();
    }

    void countBackFrom(long crashNs) {
        endNs = crashNs;
    }

    long endNs() {
        return endNs;
    }

    /** For what the thread is about to do. */
    public TrailLink here(String kind, String text, int tid, @Nullable String instruction) {
        return here(kind, text, tid, instruction, Math.min(scene.event(), timeline.lastEvent()));
    }

    public TrailLink here(String kind, String text, int tid, @Nullable String instruction, long event) {
        return here(kind, text, scene.thread(tid), instruction, event);
    }

    /** For an instruction that the thread ran earlier, with these registers. */
    public TrailLink withRegisters(Registers registers, String kind, String text, int tid) {
        return here(
                kind,
                text,
                CrashScene.withRegisters(scene.thread(tid), registers),
                scene.operation(registers).text(),
                DecodedEvent.NO_NUMBER);
    }

    private TrailLink here(String kind, String text, ThreadImage thread, @Nullable String instruction, long event) {
        List<StackFrame> stack = scene.stack(thread);
        List<Manifest.CheckpointInfo> passed = scene.checkpoints().soFar();
        boolean isNumbered = passed.isEmpty() || (event != DecodedEvent.NO_NUMBER && !scene.isObserved());
        long timeNs = Math.min(scene.timeNs(), isNumbered ? Long.MAX_VALUE : endNs);
        return new TrailLink(
                kind,
                text,
                timeline.process().pid(),
                thread.tid(),
                isNumbered ? event : DecodedEvent.NO_NUMBER,
                isNumbered
                        ? Long.toString(event)
                        : "checkpoint:" + scene.checkpoints().numberOf(passed.get(passed.size() - 1)),
                timeNs,
                secondsBefore(timeNs),
                instruction,
                scene.frames().ofProgram(stack).orElse(null),
                stack,
                null,
                false,
                null);
    }

    /** With the stack that its language shows. If the event has no number, the throw was some time before the end. */
    public TrailLink ofThrow(
            String text,
            int tid,
            long event,
            @Nullable String moment,
            @Nullable StackFrame at,
            List<StackFrame> stack) {
        boolean isHere = event != DecodedEvent.NO_NUMBER;
        long next = Math.min(event, timeline.lastEvent());
        long timeNs = isHere ? scene.timeNs() : endNs;
        return new TrailLink(
                "throw",
                text,
                timeline.process().pid(),
                tid,
                next,
                Objects.requireNonNullElse(moment, isHere ? Long.toString(next) : "end"),
                timeNs,
                secondsBefore(timeNs),
                null,
                at,
                stack,
                null,
                false,
                null);
    }

    /** For an observed signal that no checkpoint follows, of whose stack only the instruction is known. */
    public TrailLink ofSignal(EventOverview.Delivery delivery) {
        Registers bare = new Registers().setPc(delivery.signal().registers().pc());
        StackFrame top = scene.stack(CrashScene.withRegisters(scene.thread(scene.currentTid()), bare))
                .get(0);
        String text = "The thread gets " + Signals.name(delivery.signal().number()) + " in " + top.describe() + ".";
        return withoutStack("crash", text, delivery.tid(), delivery.event(), "end", delivery.timeNs());
    }

    /** For another moment than the present one. */
    public TrailLink withoutStack(String kind, String text, int tid, long event, String moment, long timeNs) {
        return new TrailLink(
                kind,
                text,
                timeline.process().pid(),
                tid,
                event,
                moment,
                timeNs,
                secondsBefore(timeNs),
                null,
                null,
                List.of(),
                null,
                false,
                null);
    }

    public double secondsBefore(long timeNs) {
        return Math.round(Math.max(0, endNs - timeNs) / 1e3) / 1e6;
    }

    /** For the call of the function at whose entry the thread stands. It steps back, since a tail call leaves no frame. */
    public TrailLink ofCall(String kind, String text, int tid) {
        TrailLink link = here(kind, text, tid, null);
        for (int step = 0; step < MOST_STEPS_TO_CALLER && scene.stepBackOverBinding(tid); step++) {
            TrailLink earlier = here(kind, text, tid, null);
            StackFrame top = earlier.stack().isEmpty() ? null : earlier.stack().get(0);
            if (top != null && !scene.frames().isInLibrary(top) && !top.inLinkageStub()) {
                return earlier;
            }
        }
        return link;
    }
}
