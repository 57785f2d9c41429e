package dev.forensics.report;

import dev.forensics.report.cause.Detours;
import dev.forensics.report.cause.ReplayedLocks;
import dev.forensics.report.cause.ThreadWaits;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.report.unwind.StackFrame;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/** A scene's threads and tasks at one moment: their stacks in their languages, and what they wait for. */
record ThreadStates(List<Report.ThreadState> threads, List<LanguageTask> tasks, ThreadWaits waits) {
    /** {@code failing} is the thread that got the signal or threw, or zero. */
    static ThreadStates of(
            CrashScene scene,
            ProcessLanguages languages,
            EventOverview overview,
            int failing,
            Consumer<String> warnings) {
        Detours detours = new Detours(scene, warnings);
        ReplayedLocks locks = new ReplayedLocks(scene, detours);
        ThreadWaits waits =
                new ThreadWaits(scene, detours, languages.waits(scene.view().with(locks)));
        ProcessView view = scene.view().with(locks);
        List<Report.ThreadState> threads = scene.threads().stream()
                .map(thread -> new Report.ThreadState(
                        thread.tid(),
                        overview.nameOf(thread),
                        thread.tid() == failing,
                        waits.of(thread.tid()),
                        languages
                                .mergedStack(view, thread, RuntimeReader.Detail.PLACES)
                                .orElseGet(() -> ProcessLanguages.readable(scene.stack(thread.tid()))),
                        List.of()))
                .sorted(Comparator.comparing((Report.ThreadState thread) -> !thread.crashed())
                        .thenComparing(Report.ThreadState::tid))
                .toList();
        List<LanguageTask> tasks = languages.tasks(view, RuntimeReader.Detail.PLACES);
        return new ThreadStates(threads, listed(tasks, warnings), waits);
    }

    static List<LanguageTask> listed(List<LanguageTask> tasks, Consumer<String> warnings) {
        if (tasks.size() <= LanguageTask.MOST_LISTED) {
            return tasks;
        }
        warnings.accept("only " + LanguageTask.MOST_LISTED + " tasks are listed, running and deadlocked ones first");
        return tasks.stream()
                .sorted(Comparator.comparing((LanguageTask task) -> task.tid() == null)
                        .thenComparing(task -> !task.deadlocked()))
                .limit(LanguageTask.MOST_LISTED)
                .toList();
    }

    List<StackFrame> stackOf(int tid) {
        return threads.stream()
                .filter(thread -> thread.tid() == tid)
                .flatMap(thread -> thread.stack().stream())
                .toList();
    }
}
