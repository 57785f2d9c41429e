package dev.forensics.report.language.hotspot;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The frames of virtual threads. A parked one has all its frames in chunks in the heap. A running one has the innermost
 * on its carrier's stack, and a barrier in place of the return address that leads to the rest.
 */
final class Continuations {
    private static final int MOST_CHUNKS = 256;

    private Continuations() {}

    static boolean isBarrier(Jvm jvm, long pc) {
        return jvm.is21() && pc != 0 && pc == jvm.unexported("_ZN12StubRoutines19_cont_returnBarrierE");
    }

    /** Where a continuation's outermost frame returns to. */
    static long entryPc(Jvm jvm) {
        return jvm.is21() ? jvm.unexported("_ZN17ContinuationEntry10_return_pcE") : 0;
    }

    /** Adds the frames behind the barrier, and gives the carrier's frame that entered the continuation. */
    static Optional<FrameLink> crossBarrier(VmThread carrier, FrameLink barrier, List<StackEntry> entries) {
        return carrier.object().flatMap(thread -> thread.object("cont")).map(continuation -> {
            entries.addAll(frozen(continuation));
            return new FrameLink(entryPc(carrier.jvm()), barrier.sp(), barrier.fp());
        });
    }

    /** Without variables, since a collector may have compressed the references in a chunk. */
    static List<StackEntry> frozen(JavaObject continuation) {
        List<StackEntry> entries = new ArrayList<>();
        Optional<JavaObject> chunk = continuation.object("tail");
        for (int count = 0;
                chunk.isPresent() && count < MOST_CHUNKS;
                count++, chunk = chunk.get().object("parent")) {
            if (!addChunk(chunk.get(), entries)) {
                entries.add(StackEntry.Gap.inJava("a virtual thread's frames in the heap do not add up"));
                break;
            }
        }
        return entries;
    }

    /** In a chunk, what points into the stack counts words: a saved frame pointer from its slot, the rest from the frame. */
    private static boolean addChunk(JavaObject chunk, List<StackEntry> entries) {
        Jvm jvm = chunk.jvm();
        long start = chunk.address() + (chunk.type().layout() & -Jvm.WORD);
        long end = start + Jvm.WORD * chunk.number("bottom");
        long top = start + Jvm.WORD * chunk.number("sp");
        for (long sp = top; top < end - 2L * Jvm.WORD; ) {
            FrameLink link = FrameLink.below(top, jvm.view::readLong);
            List<Activation> activations;
            if (InterpretedFrame.isInterpreter(jvm, link.pc())) {
                long fp = top + Jvm.WORD * (link.fp() - 2);
                InterpretedFrame frame = new InterpretedFrame(jvm, fp, jvm.view::readLong);
                activations = frame.at(frame.savedBytecodePointer()).stream().toList();
                sp = fp + Jvm.WORD * frame.caller().sp();
                top = frame.locals() + Jvm.WORD >= end ? end : fp + 2L * Jvm.WORD;
            } else {
                CompiledMethod code = CodeBlob.containing(jvm, link.pc())
                        .flatMap(CodeBlob::compiled)
                        .orElse(null);
                if (code == null) {
                    return false;
                }
                activations = FrameWalker.activations(code, new FrameLink(link.pc(), sp, 0));
                sp += code.blob().frameBytes();
                top = sp;
            }
            if (activations.isEmpty() || entries.size() >= FrameWalker.DEEPEST) {
                return false;
            }
            activations.forEach(activation -> entries.add(activation.withSlots(null)));
        }
        return true;
    }
}
