package dev.forensics.report.process;

import dev.forensics.linux.elf.FrameRule;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.ArrayList;
import java.util.List;

/**
 * Frames of machine code, innermost first, and never none.
 *
 * @param isComplete whether the last is the thread's outermost. Otherwise the unwind tables say nothing about the last,
 *     as they do for generated code, and its runtime may know how to go on.
 */
public record NativeStack(List<FrameRegisters> frames, boolean isComplete) {
    private static final int DEEPEST = 4096;

    public FrameRegisters last() {
        return frames.get(frames.size() - 1);
    }

    static NativeStack from(FrameRegisters start, ProcessView view) {
        List<FrameRegisters> frames = new ArrayList<>();
        for (FrameRegisters frame = start; frame != null && frames.size() < DEEPEST; ) {
            frames.add(frame);
            long instruction = frame.instruction();
            FrameRule rule = view.moduleAt(instruction)
                    .flatMap(module -> module.ruleAt(instruction))
                    .orElse(null);
            if (view.isSignalFrame(frame)) {
                frame = FrameRegisters.ofContext(frame.sp(), view::readLong);
            } else if (rule == null || rule.isOutermost()) {
                return new NativeStack(frames, rule != null);
            } else {
                frame = frame.caller(rule, view::readLong).orElse(null);
            }
        }
        return new NativeStack(frames, false);
    }
}
