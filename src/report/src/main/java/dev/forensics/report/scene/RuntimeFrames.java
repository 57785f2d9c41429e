package dev.forensics.report.scene;

import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Tells the program's own frames from those of the runtimes and the allocator. */
public record RuntimeFrames(List<? extends RuntimeCode> runtimes) {
    public boolean isRuntime(StackFrame frame) {
        String source = frame.file();
        return isInLibrary(frame)
                || (source != null && runtimes.stream().anyMatch(runtime -> runtime.isSource(source)));
    }

    /** Code that belongs to no file counts too. */
    public boolean isInLibrary(StackFrame frame) {
        return frame.moduleName()
                .map(name ->
                        Allocators.isLibrary(name) || runtimes.stream().anyMatch(runtime -> runtime.isLibrary(name)))
                .orElse(true);
    }

    /** Whether the innermost frames are the allocator's. Those of a C library that is linked in have no lines. */
    public boolean areInAllocator(List<StackFrame> stack) {
        for (StackFrame frame : stack) {
            if (Allocators.owns(frame)) {
                return true;
            } else if (frame.isSignalFrame() || (!isRuntime(frame) && frame.line() != null)) {
                return false;
            }
        }
        return false;
    }

    /** The innermost frame of the program's own code. Frames without lines give way to their file's frames with lines. */
    public Optional<StackFrame> ofProgram(List<StackFrame> stack) {
        List<StackFrame> own = stack.stream().filter(frame -> !isRuntime(frame)).toList();
        return own.stream()
                .filter(frame -> frame.line() != null
                        && Objects.equals(frame.module(), own.get(0).module()))
                .findFirst()
                .or(() -> own.stream().findFirst());
    }

    /** The same, but outside the innermost destructors. */
    public Optional<StackFrame> outsideDestructors(List<StackFrame> stack) {
        return ofProgram(stack.stream()
                .dropWhile(frame ->
                        isRuntime(frame) || runtimes.stream().anyMatch(runtime -> frame.calls(runtime::isDestructor)))
                .toList());
    }
}
