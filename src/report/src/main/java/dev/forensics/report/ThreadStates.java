package dev.forensics.report;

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

/** A scene's threads and tasks at one moment: their stacks in their languages, and what they wait for. */
record ThreadStates(List<Report.ThreadState> threads, List<LanguageTask> tasks, ThreadWaits waits) {
    private static final int MOST_TASKS = 10_000;

    /** {@code failing} is the thread that got the signal or threw, or zero. */
    static ThreadStates of(CrashScene scene, ProcessLanguages languages, EventOverview overview, int failing) {
        ReplayedLocks locks = new ReplayedLocks(scene);
        ThreadWaits waits = new ThreadWaits(scene, languages.waits(scene.view().with(locks)));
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
        return new ThreadStates(threads, tasks.stream().limit(MOST_TASKS).toList(), waits);
    }

    List<StackFrame> stackOf(int tid) {
        return threads.stream()
                .filter(thread -> thread.tid() == tid)
                .flatMap(thread -> thread.stack().stream())
                .toList();
    }
}
