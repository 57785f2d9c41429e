package dev.forensics.report;

import dev.forensics.report.cause.FailureCause;
import dev.forensics.report.cause.FailureSearch;
import dev.forensics.report.language.Failure;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.sampling.SampledStacks;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The allow-list from which a report without the program's data is built: places in the code, types, and the
 * recording's own numbers.
 *
 * <p>Nothing is copied and then cleaned. Each record is made anew by its full constructor, so a field that is added
 * later gets here only when someone passes it on. Sentences are written here too, since the full report's quote values.
 */
final class Redaction {
    private static final String UNNAMED_TYPE = "exception";
    private static final Pattern GOROUTINE = Pattern.compile("goroutine \\d+");
    /** A JavaScript error's type is its {@code name}, a property that may hold anything. */
    private static final Pattern ERROR_CLASS = Pattern.compile("([A-Z][A-Za-z]{0,40})?(Error|Exception)");

    private static final Map<String, String> STEPS = Map.ofEntries(
            Map.entry("crash", "The thread crashes here."),
            Map.entry("write", "The value is written here."),
            Map.entry("read", "The value is read here."),
            Map.entry("input", "The value comes from an input."),
            Map.entry("result", "The value is the result of a system call."),
            Map.entry("origin", "The value originates here."),
            Map.entry("free", "The block is freed here."),
            Map.entry("throw", "It is thrown here."),
            Map.entry("assertion", "A check fails here."),
            Map.entry("wait", "The thread waits here."),
            Map.entry("lock", "The lock is taken here."),
            Map.entry("checkpoint", "A checkpoint shows the value."));

    private final Report full;
    private final FailureSearch.@Nullable Found thrown;
    /** A traceback is output. A message of several lines in it can pass for a type or for frames. */
    private final boolean isFromOutput;

    Redaction(Report full, FailureSearch.@Nullable Found thrown) {
        this.full = full;
        this.thrown = thrown;
        this.isFromOutput = thrown != null && thrown.source() == FailureSearch.Source.TRACEBACK;
    }

    Report report(Headline headline) {
        List<TrailLink> trail = full.trail().stream().map(this::link).toList();
        List<LanguageTask> tasks = tasks();
        Failure failure = failure();
        return new Report(
                full.service(),
                full.pid(),
                /* command= */ List.of(),
                summary(headline, failure, trail, tasks),
                full.signal(),
                full.mode(),
                failure,
                failureNote(),
                culprit(trail),
                trail,
                /* trailEnd= */ null,
                /* lastInputOfThread= */ null,
                /* request= */ null,
                full.threads().stream().map(Redaction::thread).toList(),
                tasks,
                full.threadsNote(),
                full.deadlock(),
                samples(full.profile()),
                samples(full.memoryGrowth()),
                full.recentFromEvent(),
                full.recentFromNs(),
                /* lastInputs= */ List.of(),
                /* lastOutput= */ List.of(),
                /* lastFailures= */ List.of(),
                warnings(),
                /* redacted= */ true);
    }

    /** The program is named by its executable, since the first word of a command line can be anything. */
    private String summary(
            Headline headline, @Nullable Failure failure, List<TrailLink> trail, List<LanguageTask> tasks) {
        ProcessInfo process = headline.process();
        Explanation explanation = new Explanation();
        StackFrame place = trail.isEmpty() ? null : trail.get(0).at();
        String where = place == null ? "" : "in " + place.describe();
        if (failure != null) {
            explanation.detail = failure.type() + (where.isEmpty() ? "" : ", " + where);
        } else if (!where.isEmpty() && trail.get(0).kind().equals("crash")) {
            explanation.detail = "a crash " + where;
        }
        ProcessInfo unnamed = new ProcessInfo(
                process.serial(),
                process.pid(),
                process.parentPid(),
                process.executable(),
                process.buildId(),
                /* command= */ List.of(),
                process.startNs(),
                process.end());
        return new Headline(unnamed, headline.crash(), explanation, full.deadlock(), tasks, headline.state()).summary();
    }

    private @Nullable Failure failure() {
        Failure failure = full.failure();
        if (failure == null) {
            return null;
        }
        return isFromOutput
                ? new Failure(failure.language(), UNNAMED_TYPE, "", List.of(), List.of())
                : failure(failure);
    }

    private static Failure failure(Failure failure) {
        boolean hasTypeFromCode = !failure.language().equals("javascript")
                || ERROR_CLASS.matcher(failure.type()).matches();
        return new Failure(
                failure.language(),
                hasTypeFromCode ? failure.type() : UNNAMED_TYPE,
                /* message= */ "",
                failure.causes().stream().map(Redaction::failure).toList(),
                stack(failure.stack()));
    }

    private @Nullable String failureNote() {
        if (isFromOutput) {
            return "It is known only from the process's output, which is left out.";
        }
        return thrown == null ? null : FailureCause.note(thrown);
    }

    private Report.@Nullable Culprit culprit(List<TrailLink> trail) {
        Report.Culprit culprit = full.culprit();
        StackFrame at = culprit == null ? null : trail.get(culprit.link()).at();
        if (culprit == null || at == null) {
            return null;
        }
        return new Report.Culprit(
                trail.get(culprit.link()).text(),
                at.function(),
                at.file(),
                at.line(),
                at.describe(),
                culprit.pid(),
                culprit.tid(),
                culprit.event(),
                culprit.moment(),
                culprit.secondsBefore(),
                culprit.link(),
                culprit.inferred());
    }

    private TrailLink link(TrailLink link) {
        boolean hasPlace = !(isFromOutput && link.kind().equals("throw"));
        StackFrame at = hasPlace ? link.at() : null;
        return new TrailLink(
                link.kind(),
                STEPS.getOrDefault(link.kind(), "The trail leads here."),
                link.pid(),
                link.tid(),
                link.event(),
                link.moment(),
                link.timeNs(),
                link.secondsBefore(),
                /* instruction= */ null,
                at == null ? null : frame(at),
                hasPlace ? stack(link.stack()) : List.of(),
                /* call= */ null,
                link.inferred(),
                /* evidence= */ null);
    }

    /** Servers name threads after the users and the requests that they serve. */
    private static Report.ThreadState thread(Report.ThreadState thread) {
        return new Report.ThreadState(
                thread.tid(),
                /* name= */ "",
                thread.crashed(),
                /* waitsFor= */ null,
                stack(thread.stack()),
                /* lastCalls= */ List.of());
    }

    private List<LanguageTask> tasks() {
        List<LanguageTask> tasks = new ArrayList<>();
        for (LanguageTask task : full.tasks()) {
            boolean isNamedByRuntime = task.language().equals("go")
                    && GOROUTINE.matcher(task.name()).matches();
            tasks.add(new LanguageTask(
                    task.language(),
                    isNamedByRuntime ? task.name() : "task " + (tasks.size() + 1),
                    task.tid(),
                    /* waitsFor= */ null,
                    stack(task.stack()),
                    task.deadlocked()));
        }
        return tasks;
    }

    private static @Nullable SampledStacks samples(@Nullable SampledStacks sampled) {
        if (sampled == null) {
            return null;
        }
        return new SampledStacks(
                "Samples: " + sampled.samples() + ".",
                sampled.samples(),
                sampled.bytes(),
                sampled.stacks().stream()
                        .map(share -> new SampledStacks.Share(
                                share.tid(), share.share(), share.bytes(), stack(share.stack())))
                        .toList());
    }

    private List<String> warnings() {
        int count = full.warnings().size();
        return count == 0
                ? List.of()
                : List.of("the full report has " + (count == 1 ? "1 warning" : count + " warnings"));
    }

    private static List<StackFrame> stack(List<StackFrame> frames) {
        return frames.stream().map(Redaction::frame).toList();
    }

    /** In a stack that was overwritten, a return address is eight bytes of data. So only a place in a file is given. */
    private static StackFrame frame(StackFrame frame) {
        return new StackFrame(
                /* pc= */ null,
                frame.function(),
                frame.file(),
                frame.line(),
                frame.module(),
                frame.module() == null ? null : frame.offset(),
                frame.isSignalFrame(),
                frame.language(),
                /* locals= */ null,
                frame.unreadable() == null ? null : "one or more frames");
    }
}
