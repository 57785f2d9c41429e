package dev.forensics.report.language.go;

import dev.forensics.report.process.ProcessView;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One machine frame of a stack that Go's code is on. */
sealed interface GoFrame {
    /** Code that is not Go's, or the return from a signal's handler. */
    record Foreign(FrameRegisters registers) implements GoFrame {}

    record Gap(String why) implements GoFrame {}

    /**
     * A frame of a Go function.
     *
     * @param instruction an address inside the present one
     * @param context the registers, if they are known. Go's calls preserve none.
     */
    record Compiled(
            GoFunction function,
            long pc,
            long instruction,
            long sp,
            @Nullable FrameRegisters context) implements GoFrame {

        /** The stack pointer before the call, where the arguments begin. */
        long base() {
            return sp + function.frameSize(instruction) + Long.BYTES;
        }

        /** They lie below the return address and the frame pointer. */
        long localsEnd() {
            return base() - 2L * Long.BYTES;
        }

        boolean is(String name) {
            return function.name.equals(name);
        }

        boolean calls(String name) {
            return function.callsAt(instruction).stream()
                    .anyMatch(call -> call.name().equals(name));
        }

        /** What the collector would follow: the arguments first. Only a frame at a call is sure of them. */
        List<Long> livePointers(ProcessView view) {
            List<Long> pointers = new ArrayList<>();
            if (instruction != pc) {
                addLive(view, function.livePointers(GoFunction.ARGUMENT_POINTERS, instruction), base(), pointers);
                boolean[] locals = function.livePointers(GoFunction.LOCAL_POINTERS, instruction);
                addLive(view, locals, localsEnd() - (long) locals.length * Long.BYTES, pointers);
            }
            return pointers;
        }

        private static void addLive(ProcessView view, boolean[] isLive, long first, List<Long> pointers) {
            for (int word = 0; word < isLive.length; word++) {
                long pointer = isLive[word] ? view.readLong(first + (long) word * Long.BYTES) : 0;
                if (pointer != 0) {
                    pointers.add(pointer);
                }
            }
        }
    }

    static List<Compiled> compiled(List<GoFrame> frames) {
        return frames.stream()
                .filter(Compiled.class::isInstance)
                .map(Compiled.class::cast)
                .toList();
    }
}
