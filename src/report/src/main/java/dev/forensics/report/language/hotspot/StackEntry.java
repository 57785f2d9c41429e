package dev.forensics.report.language.hotspot;

import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.ArrayList;
import java.util.List;

/** One step of a walk along a thread's stack. */
sealed interface StackEntry permits Activation, StackEntry.Native, StackEntry.Gap {
    /** A frame of the JVM itself or of a library. */
    record Native(FrameRegisters registers) implements StackEntry {}

    /** Stands for frames that cannot be read. */
    record Gap(String language, String reason) implements StackEntry {
        static Gap inJava(String reason) {
            return new Gap(Jvm.LANGUAGE, reason);
        }
    }

    static List<StackFrame> describe(
            ProcessView view, List<? extends StackEntry> entries, RuntimeReader.Detail detail) {
        List<StackFrame> frames = new ArrayList<>();
        for (StackEntry entry : entries) {
            if (entry instanceof Activation activation) {
                frames.add(activation.describe(detail));
            } else if (entry instanceof Native frame) {
                frames.addAll(view.describe(frame.registers));
            } else if (entry instanceof Gap gap) {
                frames.add(StackFrame.unreadable(gap.language, gap.reason));
            }
        }
        return frames;
    }

    static List<Activation> activations(List<StackEntry> entries) {
        return entries.stream()
                .filter(Activation.class::isInstance)
                .map(Activation.class::cast)
                .toList();
    }
}
