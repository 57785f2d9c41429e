package dev.forensics.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.report.language.Failure;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.request.Request;
import dev.forensics.report.sampling.SampledStacks;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code forensics report} found. The names are those of its JSON.
 *
 * @param signal the one that started the trouble, which a crash handler may have followed with another
 * @param mode how the crash, or else the end, was recorded: exact, observed or gap
 * @param failure the exception or panic that ended the process, or that was asked about
 * @param failureNote how it is known, if not from a replay of its throw
 * @param tasks what the runtime schedules by itself, such as goroutines, at the same moment as the threads
 * @param trail from the crash backwards
 * @param trailEnd why the trail goes no further
 * @param lastInputOfThread what the crashing thread last read before the crash
 * @param threadsNote when the stacks were taken, if that is not the crash or the end. A redacted report has it too, so
 *     it must quote nothing of the program.
 * @param deadlock threads of which each waits for a mutex that the next holds, and the last for the first's
 * @param profile where a busy process that still ran spent its time
 * @param memoryGrowth what made the memory of a killed process grow
 * @param recentFromEvent the last inputs and failures are those from this event on, which is at {@code recentFromNs}
 * @param redacted whether it has only what {@link Redaction} allows
 */
public record Report(
        String service,
        int pid,
        List<String> command,
        String summary,
        @Nullable String signal,
        String mode,
        @Nullable Failure failure,
        @Nullable String failureNote,
        @Nullable Culprit culprit,
        List<TrailLink> trail,
        @Nullable String trailEnd,
        @Nullable DecodedEvent lastInputOfThread,
        @Nullable Request request,
        List<ThreadState> threads,
        List<LanguageTask> tasks,
        @Nullable String threadsNote,
        List<Integer> deadlock,
        @Nullable SampledStacks profile,
        @Nullable SampledStacks memoryGrowth,
        long recentFromEvent,
        long recentFromNs,
        List<DecodedEvent> lastInputs,
        List<DecodedEvent> lastOutput,
        List<DecodedEvent> lastFailures,
        List<String> warnings,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean redacted) {

    /** The guilty line. {@code link} is its index in the trail. It is {@code inferred} if a step on the way there is. */
    public record Culprit(
            String reason,
            @Nullable String function,
            @Nullable String file,
            @Nullable Integer line,
            String location,
            int pid,
            int tid,

            @JsonInclude(value = JsonInclude.Include.CUSTOM, valueFilter = DecodedEvent.Unnumbered.class)
            long event,

            String moment,
            double secondsBefore,
            int link,
            boolean inferred) {}

    /** {@code lastCalls} are those just before the crash or the end, or else its very last if that is known. */
    public record ThreadState(
            int tid,
            String name,
            boolean crashed,
            @Nullable String waitsFor,
            List<StackFrame> stack,
            List<DecodedEvent> lastCalls) {
        ThreadState withLastCalls(List<DecodedEvent> calls) {
            return new ThreadState(tid, name, crashed, waitsFor, stack, calls);
        }
    }
}
