package dev.forensics.report;

import dev.forensics.debug.travel.Position;
import dev.forensics.linux.Units;
import dev.forensics.linux.abi.Signals;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.cause.AbortCause;
import dev.forensics.report.cause.Detours;
import dev.forensics.report.cause.FailureCause;
import dev.forensics.report.cause.FailureSearch;
import dev.forensics.report.cause.FaultCause;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds the moment at which a process went wrong, and asks the question that fits. What it holds stands if it breaks off. */
final class Examination {
    /** Some runtimes abort by an instruction that is meant to fail. */
    private static final Set<Integer> ABORTS = Set.of(Signals.SIGABRT, Signals.SIGILL, Signals.SIGTRAP);

    private static final String TASKS_IN_DEADLOCK =
            "Each task in the deadlock is listed with its stack and its wait. Which was the last to ask is not searched.";

    private final IncidentStreams recording;
    private final ProcessInfo process;
    private final EventOverview overview;
    private final Explanation explanation;
    private final Consumer<String> progress;

    List<Report.ThreadState> threads = List.of();
    List<LanguageTask> tasks = List.of();
    List<Integer> deadlock = List.of();
    FailureSearch.@Nullable Found failure;

    /** For a report on a moment: what the process did then, and the next event if that moment is exact. */
    @Nullable
    String state;

    long untilEvent = Long.MAX_VALUE;
    EventOverview.@Nullable Delivery crash;

    @Nullable
    String threadsNote;

    boolean isEndUnseen;

    Examination(
            IncidentStreams recording,
            ProcessInfo process,
            EventOverview overview,
            Explanation explanation,
            Consumer<String> progress) {
        this.recording = recording;
        this.process = process;
        this.overview = overview;
        this.explanation = explanation;
        this.progress = progress;
    }

    /** Without a moment, it explains what the incident was sealed for. */
    void examine(CrashScene scene, @Nullable String at) {
        Inspection inspection = Inspection.of(scene);
        scene.missingUnwinder().ifPresent(why -> explanation.warnings.add("there are no stacks, because " + why));
        FailureSearch search = new FailureSearch(scene, inspection, new Detours(scene, explanation.warnings::add));
        Manifest.Trigger trigger = recording.manifest().trigger();
        if (at != null) {
            failure = search.at(at).orElse(null);
            examineMoment(search, "Nothing was thrown before this moment in its exact stretch.");
        } else if (trigger.output() != null && trigger.process() == process.serial()) {
            failure = search.behind(trigger.output()).orElse(null);
            examineMoment(search, "No throw shortly before this output fits it.");
        } else {
            examineEnd(search);
        }
        explanation.warnings.addAll(inspection.languages().warnings());
    }

    private void examineMoment(FailureSearch search, String withoutThrow) {
        CrashScene scene = search.scene();
        untilEvent = scene.isObserved() ? Long.MAX_VALUE : scene.event();
        String when = String.format(Locale.ROOT, "at %.3f s", scene.timeNs() / 1e9);
        ThreadStates states =
                noteThreads(search, failure == null ? 0 : failure.sighting().tid());
        if (failure != null) {
            boolean isAtThrow = failure.isAtThrow();
            state = isAtThrow ? "threw " + when : "printed a traceback";
            explanation.detail = FailureCause.headline(failure);
            threadsNote = "The threads are shown as they were " + (isAtThrow ? "at the throw." : when + ".");
            new FailureCause(search, explanation, failure).explain(false);
            return;
        }
        state = "was running " + when;
        threadsNote = "The threads are shown as they were " + when + ".";
        deadlock = states.waits().cycle();
        if (!deadlock.isEmpty()) {
            states.waits().explainCycle(explanation, states::stackOf);
        } else if (hasDeadlockedTasks()) {
            explanation.end = TASKS_IN_DEADLOCK;
        } else if (scene.isObserved()) {
            explanation.end = "This moment was only observed, so no throw before it can be replayed.";
        } else {
            explanation.end = search.hindrance().orElse(withoutThrow);
        }
    }

    /** A fault has a cause of its own, even if it happens while an exception is handled. */
    private Optional<FailureSearch.Found> findFailure(FailureSearch search, boolean showsCrash) {
        Manifest.End end = process.end();
        boolean hasFailed = end != null
                && (crash != null
                        ? ABORTS.contains(crash.signal().number())
                        : end.kind().equals(Manifest.End.EXIT) && end.code() != 0);
        if (end == null || !hasFailed) {
            return Optional.empty();
        }
        int tid = crash != null ? crash.tid() : end.tid();

        String errors = end.printed() == null ? null : end.printed().text();
        return isEndUnseen || (crash != null && !showsCrash) ? search.printed(tid, errors) : search.fatal(tid, errors);
    }

    /** False if it is native code's, whose abort has more to tell. The scene is then back at the end. */
    private boolean explainFailure(FailureSearch search, boolean showsCrash) {
        CrashScene scene = search.scene();
        Position end = scene.position();
        failure = findFailure(search, showsCrash).orElse(null);
        if (failure == null
                || (crash != null && failure.sighting().failure().language().equals(StackFrame.NATIVE))) {
            if (!scene.position().equals(end)) {
                scene.seek(end);
            }
            return false;
        }
        explanation.detail = FailureCause.headline(failure);
        new FailureCause(search, explanation, failure).explain(true);
        if (failure.isAtThrow()) {
            threadsNote = "The threads are shown as they were at the throw.";
        }
        noteThreads(search, failure.sighting().tid());
        return true;
    }

    private void examineEnd(FailureSearch search) {
        CrashScene scene = search.scene();
        scene.seekEnd();
        scene.checkpoints()
                .observed()
                .flatMap(Manifest.CheckpointInfo::describeMissingThreads)
                .ifPresent(explanation.warnings::add);
        Manifest.End end = process.end();
        if (end != null && end.inGap()) {
            examineAfterGap(search, end);
            return;
        }
        isEndUnseen = scene.checkpoints().isBeforeUnseenEnd();
        FirstCrash signals = new FirstCrash(overview, end);
        EventOverview.Delivery first = (isEndUnseen ? signals.byEvents() : signals.byStacks(scene)).orElse(null);
        crash = first;
        boolean showsCrash = first != null && scene.seekCrash(first);
        if (first != null && !showsCrash) {
            scene.seekEnd();
        }
        threadsNote = noteOnThreads(scene);
        progress.accept("looking for an exception");
        if (explainFailure(search, showsCrash)) {
            return;
        }
        ThreadStates states = noteThreads(search, first != null && showsCrash ? first.tid() : 0);
        deadlock = states.waits().cycle();
        progress.accept("following the trail backwards");
        if (scene.missingUnwinder().isPresent()) {
            explanation.end = "The trail is not followed without stacks.";
        } else if (first != null && !showsCrash) {
            explanation.links.add(scene.links().ofSignal(first));
            explanation.end =
                    "No checkpoint shows the process as it was after the signal, so there is no trail to follow.";
        } else if (first != null && first.signal().origin() != Event.SignalOrigin.HERE) {
            new FaultCause(scene, explanation).explainFault(first.tid(), first.signal());
        } else if (!deadlock.isEmpty()) {
            states.waits().explainCycle(explanation, states::stackOf);
        } else if (first != null && AbortCause.isIn(scene.stack(first.tid()))) {
            new AbortCause(scene, explanation, first.tid()).explain();
        } else if (end != null && end.wasKilled()) {
            explanation.end =
                    "SIGKILL cannot be caught, so its sender is unknown; the kernel's log says if memory ran out."
                            + (isEndUnseen ? "" : " The threads are shown at their last events.");
        } else if (hasDeadlockedTasks()) {
            explanation.end = TASKS_IN_DEADLOCK;
        } else if (first != null) {
            explanation.end = "The signal was sent, and not caused by an instruction, so there is no trail to follow.";
        } else {
            explanation.end = "There is no fault, abort or cycle of mutexes from which to follow a trail.";
        }
    }

    private @Nullable String noteOnThreads(CrashScene scene) {
        Manifest.CheckpointInfo checkpoint = scene.checkpoints().observed().orElse(null);
        String blur = checkpoint == null || checkpoint.blurNs() <= 0
                ? ""
                : " It is blurred: memory other than the stacks was read up to "
                        + Units.formatDuration(Duration.ofNanos(checkpoint.blurNs())) + " before or after.";
        String place = checkpoint == null
                ? "the end of the last exact stretch"
                : "checkpoint " + scene.checkpoints().numberOf(checkpoint);
        if (isEndUnseen) {
            return String.format(
                    Locale.ROOT,
                    "The stacks are those of %s, %.3f s before the end.%s",
                    place,
                    scene.links().secondsBefore(scene.timeNs()),
                    blur);
        }
        return checkpoint != null && crash != null
                ? "The memory and the other threads' stacks are those of " + place + ", the first after the signal."
                        + blur
                : null;
    }

    /** A process that crashes in a gap usually still gets a last checkpoint, which is as good as a core file. */
    private void examineAfterGap(FailureSearch search, Manifest.End end) {
        CrashScene scene = search.scene();
        boolean showsEnd =
                scene.hasThread(end.tid()) && scene.registers(end.tid()).pc() == end.pc();
        explanation.end =
                "The process ended in a gap of the recording, so there is no trail. The threads are shown as they "
                        + (showsEnd ? "ended." : "were before the gap.");
        noteThreads(search, showsEnd && end.kind().equals(Manifest.End.SIGNAL) ? end.tid() : 0);
    }

    private boolean hasDeadlockedTasks() {
        return tasks.stream().anyMatch(LanguageTask::deadlocked);
    }

    private ThreadStates noteThreads(FailureSearch search, int failing) {
        ThreadStates states = ThreadStates.of(
                search.scene(), search.inspection().languages(), overview, failing, explanation.warnings::add);
        threads = states.threads();
        tasks = states.tasks();
        return states;
    }
}
