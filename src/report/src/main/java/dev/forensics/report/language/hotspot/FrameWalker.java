package dev.forensics.report.language.hotspot;

import dev.forensics.report.process.NativeStack;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.FrameRegisters;
import dev.forensics.x86.dataflow.ForeseenState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Walks one thread's stack outwards, through native, interpreted and compiled frames, until one does not add up. */
final class FrameWalker {
    static final int DEEPEST = 4096;

    private final Jvm jvm;
    private final VmThread thread;
    private final List<StackEntry> entries = new ArrayList<>();

    private FrameWalker(VmThread thread) {
        this.jvm = thread.jvm();
        this.thread = thread;
    }

    /** Innermost first. Beyond about {@code depth} entries, the rest is a gap. */
    static List<StackEntry> walk(VmThread thread, ThreadImage image, int depth) {
        FrameWalker walker = new FrameWalker(thread);
        Optional<FrameLink> next = walker.crossNative(FrameRegisters.of(image.registers()), thread.anchor());
        for (int steps = 0; next.isPresent(); steps++) {
            next = Math.max(steps, walker.entries.size()) < depth
                    ? walker.step(next.get())
                    : walker.giveUp("the stack is deeper than " + depth + " frames");
        }
        return walker.entries;
    }

    /** The methods of the first Java frame. */
    static List<Activation> innermostFrame(VmThread thread, ThreadImage image) {
        FrameWalker walker = new FrameWalker(thread);
        Optional<FrameLink> next = walker.crossNative(FrameRegisters.of(image.registers()), thread.anchor());
        for (int steps = 0;
                next.isPresent()
                        && steps < DEEPEST
                        && StackEntry.activations(walker.entries).isEmpty();
                steps++) {
            next = walker.step(next.get());
        }
        return StackEntry.activations(walker.entries);
    }

    /** Whether a call in generated code returns there. */
    static boolean isReturnAddress(Jvm jvm, long pc) {
        return InterpretedFrame.isInterpreter(jvm, pc)
                || pc == jvm.global("StubRoutines::_call_stub_return_address")
                || Continuations.isBarrier(jvm, pc)
                || CodeBlob.containing(jvm, pc).flatMap(CodeBlob::compiled).isPresent();
    }

    private Optional<FrameLink> giveUp(String reason) {
        entries.add(StackEntry.Gap.inJava(reason));
        return Optional.empty();
    }

    /** Adds the native frames from there on, and finds the Java frame that called them. */
    private Optional<FrameLink> crossNative(FrameRegisters start, long anchor) {
        NativeStack stack = jvm.view.unwind(start);
        FrameRegisters last = stack.last();
        boolean reachesJava = CodeBlob.containing(jvm, last.pc()).isPresent();
        stack.frames()
                .subList(0, stack.frames().size() - (reachesJava ? 1 : 0))
                .forEach(frame -> entries.add(new StackEntry.Native(frame)));
        if (!reachesJava && !stack.isComplete()) {
            entries.add(new StackEntry.Gap(StackFrame.NATIVE, "no unwind table leads further"));
        }
        if (anchor == thread.anchor() && thread.field("_vframe_array_head") != 0) {
            return giveUp("frames are being deoptimized");
        }
        long sp = anchor == 0 ? 0 : jvm.pointer(anchor, "JavaFrameAnchor::_last_Java_sp");
        if (reachesJava && (sp == 0 || !last.isAfterCall())) {
            return resume(last);
        } else if (sp == 0) {
            return Optional.empty();
        }
        long pc = jvm.pointer(anchor, "JavaFrameAnchor::_last_Java_pc");
        return Optional.of(new FrameLink(
                pc != 0 ? pc : jvm.view.readLong(sp - Jvm.WORD),
                sp,
                jvm.pointer(anchor, "JavaFrameAnchor::_last_Java_fp")));
    }

    private Optional<FrameLink> resume(FrameRegisters running) {
        return new RunningCode(jvm, entries)
                .caller(running.pc(), ForeseenState.of(running, jvm.view::readLong))
                .or(() -> giveUp("the thread is between frames, in "
                        + CodeBlob.containing(jvm, running.pc())
                                .map(CodeBlob::name)
                                .orElse("generated code")));
    }

    /** Adds the frame's methods, and gives its caller. */
    private Optional<FrameLink> step(FrameLink frame) {
        CodeBlob blob = CodeBlob.containing(jvm, frame.pc()).orElse(null);
        if (!thread.hasOnStack(frame.sp())) {
            return giveUp("a frame lies outside the thread's stack");
        } else if (InterpretedFrame.isInterpreter(jvm, frame.pc())) {
            return interpreted(frame);
        } else if (frame.pc() == jvm.global("StubRoutines::_call_stub_return_address")) {
            return calledFromNative(frame);
        } else if (Continuations.isBarrier(jvm, frame.pc())) {
            return Continuations.crossBarrier(thread, frame, entries)
                    .or(() -> giveUp("a virtual thread's other frames are in a heap that cannot be read"));
        } else if (blob == null) {
            return jvm.view.moduleAt(frame.pc()).isPresent()
                    ? crossNative(FrameRegisters.ofCaller(frame.pc(), frame.sp(), frame.fp()), 0)
                    : giveUp("a return address leads to no code");
        }
        CompiledMethod compiled = blob.compiled().orElse(null);
        if (compiled != null) {
            List<Activation> activations = activations(compiled, frame);
            if (activations.isEmpty()) {
                return giveUp("compiled code has no description of its call");
            }
            entries.addAll(activations);
        }
        if (frame.pc() == Continuations.entryPc(jvm)) {
            // Thawed arguments may lie between this frame and its callee.
            return Optional.of(FrameLink.below(frame.fp() + 2L * Jvm.WORD, jvm.view::readLong));
        }
        return blob.frameBytes() > 0
                ? Optional.of(FrameLink.below(frame.sp() + blob.frameBytes(), jvm.view::readLong))
                : giveUp(blob.name() + " has no frame of a known size");
    }

    /** Of a compiled frame at a call. Empty if no call returns there. */
    static List<Activation> activations(CompiledMethod code, FrameLink frame) {
        if (code.method().isNative()) {
            return List.of(new Activation(code.method(), 0, true, null));
        }
        long pc = code.originalPc(frame.pc(), frame.sp());
        return code.isDescribedAt(pc) ? code.activations(new FrameLink(pc, frame.sp(), frame.fp())) : List.of();
    }

    private Optional<FrameLink> interpreted(FrameLink link) {
        InterpretedFrame frame = new InterpretedFrame(jvm, link.fp(), jvm.view::readLong);
        Optional<Activation> activation = frame.at(frame.savedBytecodePointer());
        if (link.fp() <= link.sp() || !thread.hasOnStack(link.fp()) || activation.isEmpty()) {
            return giveUp("an interpreted frame is not complete");
        }
        entries.add(activation.get());
        return Optional.of(frame.caller());
    }

    /** The frame of the stub by which the JVM calls Java keeps the anchor of the Java frames further out. */
    private Optional<FrameLink> calledFromNative(FrameLink stub) {
        if (stub.fp() <= stub.sp() || !thread.hasOnStack(stub.fp())) {
            return giveUp("the JVM's call of Java is not complete");
        }
        long wrapper = jvm.view.readLong(stub.fp() + Jvm.WORD * jvm.number("frame::entry_frame_call_wrapper_offset"));
        FrameLink caller = FrameLink.below(stub.fp() + 2L * Jvm.WORD, jvm.view::readLong);
        return crossNative(
                FrameRegisters.ofCaller(caller.pc(), caller.sp(), caller.fp()),
                wrapper + jvm.number("JavaCallWrapper::_anchor"));
    }
}
