package dev.forensics.report.scene;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One step of the chain from a crash back to its cause.
 *
 * @param kind crash, write, read, input, result, origin, free, throw, assertion, wait or lock
 * @param event the next event after it, or the event itself if it is a call
 * @param timeNs the last time that the recording noted before it, from the start of the window
 * @param at the innermost frame of the program's own code
 * @param call the decoded event, if it is one
 */
public record TrailLink(
        String kind,
        String text,
        int tid,
        long event,
        long timeNs,
        double secondsBefore,
        @Nullable String instruction,
        @Nullable StackFrame at,
        List<StackFrame> stack,
        @Nullable DecodedEvent call) {

    public boolean needsCall() {
        return kind.equals("input") || kind.equals("result");
    }

    /** The same, with another frame to name. */
    public TrailLink withAt(@Nullable StackFrame caller) {
        return new TrailLink(kind, text, tid, event, timeNs, secondsBefore, instruction, caller, stack, call);
    }

    public TrailLink withCall(@Nullable DecodedEvent decoded) {
        return new TrailLink(kind, text, tid, event, timeNs, secondsBefore, instruction, at, stack, decoded);
    }
}
