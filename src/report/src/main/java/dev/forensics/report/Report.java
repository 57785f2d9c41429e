package dev.forensics.report;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code forensics report} found. The names are those of its JSON.
 *
 * @param signal the one that started the trouble, which a crash handler may have followed with another
 * @param trail from the crash backwards
 * @param trailEnd why the trail goes no further
 * @param lastInputOfThread what the crashing thread last read before the crash
 * @param deadlock threads of which each waits for a mutex that the next holds, and the last for the first's
 * @param recentFromEvent the last inputs and failures are those from this event on
 */
public record Report(
        String service,
        int pid,
        List<String> command,
        String summary,
        @Nullable String signal,
        @Nullable Culprit culprit,
        List<TrailLink> trail,
        @Nullable String trailEnd,
        @Nullable DecodedEvent lastInputOfThread,
        List<ThreadState> threads,
        List<Integer> deadlock,
        long recentFromEvent,
        List<DecodedEvent> lastInputs,
        List<DecodedEvent> lastOutput,
        List<DecodedEvent> lastFailures,
        List<String> warnings) {

    /** The guilty line. {@code link} is its index in the trail. */
    public record Culprit(
            String reason,
            @Nullable String function,
            @Nullable String file,
            @Nullable Integer line,
            String location,
            int tid,
            long event,
            double secondsBefore,
            int link) {}

    public record ThreadState(
            int tid, String name, boolean crashed, @Nullable String waitsFor, List<StackFrame> stack) {}
}
