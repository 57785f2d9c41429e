package dev.forensics.report.scene;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One step of the chain from a crash back to its cause.
 *
 * @param kind crash, write, read, input, result, origin, free, throw, assertion, wait, lock or checkpoint
 * @param pid whose event and moment these are. A trail can lead into another process through shared memory.
 * @param event the next event after it, or the event itself if it is a call. It has no number if it was observed.
 * @param moment what {@code --at} takes to get there, or as near as the recording allows
 * @param timeNs the last time that the recording noted before it, from the start of the window
 * @param at the innermost frame of the program's own code
 * @param call the decoded event, if it is one
 * @param inferred whether it is concluded from what was observed, and not seen in a replay or in a checkpoint's stacks
 */
public record TrailLink(
        String kind,
        String text,
        int pid,
        int tid,

        @JsonInclude(value = JsonInclude.Include.CUSTOM, valueFilter = DecodedEvent.Unnumbered.class)
        long event,

        String moment,
        long timeNs,
        double secondsBefore,
        @Nullable String instruction,
        @Nullable StackFrame at,
        List<StackFrame> stack,
        @Nullable DecodedEvent call,
        boolean inferred,
        @Nullable Evidence evidence) {

    /**
     * What an inferred link rests on.
     *
     * @param checkpoint its number, as {@code info} shows it
     * @param blurSeconds how long before or after that checkpoint its memory may have been read
     * @param offset of the bytes in the input
     * @param otherInputs how many more inputs hold them
     */
    public record Evidence(
            @Nullable String address,
            @Nullable String value,
            @Nullable Integer checkpoint,
            @Nullable Double blurSeconds,
            @Nullable Long offset,
            @Nullable Long otherInputs) {}

    public boolean needsCall() {
        return kind.equals("input") || kind.equals("result");
    }

    public EventKey key() {
        return EventKey.of(event, tid, timeNs);
    }

    /** The same, with another frame to name. */
    public TrailLink withAt(@Nullable StackFrame caller) {
        return with(caller, call, evidence);
    }

    /** With the frames that a language shows, of which the innermost is named. */
    public TrailLink withStack(List<StackFrame> merged) {
        StackFrame named = merged.stream()
                .filter(frame -> !frame.inLanguage(StackFrame.NATIVE) && frame.line() != null)
                .findFirst()
                .orElse(at);
        return new TrailLink(
                kind,
                text,
                pid,
                tid,
                event,
                moment,
                timeNs,
                secondsBefore,
                instruction,
                named,
                merged,
                call,
                inferred,
                evidence);
    }

    public TrailLink withCall(@Nullable DecodedEvent decoded) {
        return with(at, decoded, evidence);
    }

    public TrailLink inferredFrom(Evidence grounds) {
        return with(at, call, grounds);
    }

    private TrailLink with(@Nullable StackFrame frame, @Nullable DecodedEvent decoded, @Nullable Evidence grounds) {
        return new TrailLink(
                kind,
                text,
                pid,
                tid,
                event,
                moment,
                timeNs,
                secondsBefore,
                instruction,
                frame,
                stack,
                decoded,
                grounds != null,
                grounds);
    }
}
