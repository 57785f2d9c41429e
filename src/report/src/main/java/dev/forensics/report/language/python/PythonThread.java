package dev.forensics.report.language.python;

import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A {@code PyThreadState}. */
record PythonThread(PythonHeap heap, long address) {
    private static final int AT_NEXT = 8;
    private static final int AT_INTERPRETER = 16;
    private static final int MOST_INTERPRETERS = 64;
    private static final int MOST_THREADS = 1 << 14;
    private static final int MOST_FRAMES = 1 << 13;
    private static final int MOST_HANDLERS = 1 << 10;

    /**
     * One call of the interpreter's loop.
     *
     * @param anchor an address in its native frame, or zero if none is known
     * @param frames innermost first. They are none if it is not {@code isReadable}.
     */
    record Loop(long anchor, List<PythonFrame> frames, boolean isReadable) {}

    static List<PythonThread> all(PythonHeap heap) {
        return LongStream.iterate(
                        heap.field(runtimeOf(heap), PythonLayout.Field.FIRST_INTERPRETER),
                        interpreter -> interpreter != 0,
                        interpreter -> heap.field(interpreter, PythonLayout.Field.NEXT_INTERPRETER))
                .limit(MOST_INTERPRETERS)
                .flatMap(interpreter -> LongStream.iterate(
                                heap.field(interpreter, PythonLayout.Field.FIRST_THREAD),
                                thread -> thread != 0,
                                thread -> heap.word(thread + AT_NEXT))
                        .limit(MOST_THREADS))
                .distinct()
                .mapToObj(thread -> new PythonThread(heap, thread))
                .toList();
    }

    private static long runtimeOf(PythonHeap heap) {
        return heap.module().address("_PyRuntime").orElse(0L);
    }

    /** A thread has one in each interpreter that it has entered, and for a moment that of a thread that it starts. */
    static Stream<PythonThread> of(PythonHeap heap, ThreadImage thread) {
        return all(heap).stream()
                .filter(state -> state.id() == thread.registers().threadPointer());
    }

    static Optional<PythonThread> running(PythonHeap heap, ThreadImage thread) {
        return of(heap, thread)
                .filter(state -> state.currentFrame().address() != 0)
                .findFirst();
    }

    /** What {@code pthread_self} returns, which is the thread pointer. Unlike its tid, that outlasts a fork. */
    long id() {
        return heap.field(address, PythonLayout.Field.THREAD_ID);
    }

    long gil() {
        return heap.layout().has(PythonLayout.Field.GIL_IN_RUNTIME)
                ? runtimeOf(heap) + heap.layout().of(PythonLayout.Field.GIL_IN_RUNTIME)
                : heap.field(heap.word(address + AT_INTERPRETER), PythonLayout.Field.GIL_OF_INTERPRETER);
    }

    private boolean hasLoopRecords() {
        return heap.layout().has(PythonLayout.Field.THREAD_LOOP);
    }

    private PythonFrame frameOfLoop(long record) {
        return new PythonFrame(heap, heap.field(record, PythonLayout.Field.LOOP_FRAME));
    }

    private PythonFrame currentFrame() {
        return hasLoopRecords()
                ? frameOfLoop(heap.field(address, PythonLayout.Field.THREAD_LOOP))
                : new PythonFrame(heap, heap.field(address, PythonLayout.Field.THREAD_FRAME));
    }

    /** Innermost first. While the loop is entered or left, the thread may point to a frame that is gone. */
    List<Loop> loops() {
        List<Loop> loops = new ArrayList<>();
        long record = hasLoopRecords() ? heap.field(address, PythonLayout.Field.THREAD_LOOP) : 0;
        int budget = MOST_FRAMES;
        for (PythonFrame frame = currentFrame(); frame.address() != 0; ) {
            List<PythonFrame> run = new ArrayList<>();
            PythonFrame last = frame;
            for (; budget > 0 && isLive(last) && !last.isEntry(); last = last.previous(), budget--) {
                run.add(last);
            }
            long outerRecord = hasLoopRecords() ? heap.field(record, PythonLayout.Field.LOOP_PREVIOUS) : 0;
            PythonFrame outer = hasLoopRecords() ? frameOfLoop(outerRecord) : last.previous();
            boolean isReadable = last.isEntry()
                    && (last.isOnNativeStack() || isLive(last))
                    && last.previous().address() == outer.address();
            if (!last.isOnNativeStack()) {
                run.add(last);
            }
            loops.add(new Loop(
                    hasLoopRecords() ? record : isReadable ? last.address() : 0,
                    isReadable ? run.stream().filter(PythonFrame::hasStarted).toList() : List.of(),
                    isReadable));
            if (--budget <= 0 || (!isReadable && !hasLoopRecords())) {
                if (isReadable && outer.address() != 0) {
                    loops.add(new Loop(0, List.of(), false));
                }
                break;
            }
            record = outerRecord;
            frame = outer;
        }
        return loops;
    }

    private boolean isLive(PythonFrame frame) {
        long top = address + heap.layout().of(PythonLayout.Field.THREAD_STACK_TOP);
        boolean isPopped = frame.isOnDataStack()
                && frame.address() >= heap.word(top)
                && frame.address() < heap.word(top + Long.BYTES);
        return !isPopped && frame.isValid();
    }

    /** Those that can be read, innermost first. */
    List<PythonFrame> frames() {
        return loops().stream().flatMap(loop -> loop.frames.stream()).toList();
    }

    /** The one that is on its way up the stack. */
    Optional<PythonException> raised() {
        long at = address + heap.layout().of(PythonLayout.Field.THREAD_EXCEPTION);
        return heap.layout().isAtLeast(12)
                ? PythonException.of(heap, heap.word(at))
                : PythonException.ofParts(heap, heap.word(at - Long.BYTES), heap.word(at), heap.word(at + Long.BYTES));
    }

    /** The one whose {@code except} block runs. Each generator adds a link of an exception and the next link. */
    Optional<PythonException> handled() {
        return LongStream.iterate(
                        heap.field(address, PythonLayout.Field.THREAD_HANDLED),
                        link -> link != 0,
                        link -> heap.word(link + Long.BYTES))
                .limit(MOST_HANDLERS)
                .mapToObj(link -> PythonException.of(heap, heap.word(link)))
                .flatMap(Optional::stream)
                .findFirst();
    }
}
