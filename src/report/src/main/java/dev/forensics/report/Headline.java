package dev.forensics.report;

import dev.forensics.linux.abi.Signals;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.report.trail.Explanation;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The opening of a report: which program it was, and what became of it.
 *
 * @param state what it did at the moment that was asked for, which then stands in place of its end
 */
record Headline(
        ProcessInfo process,
        EventOverview.@Nullable Delivery crash,
        Explanation explanation,
        List<Integer> deadlock,
        List<LanguageTask> tasks,
        @Nullable String state) {
    private static final int MOST_NAMED_TASKS = 4;

    @Nullable
    String signal() {
        Manifest.End end = process.end();
        if (crash != null) {
            return Signals.name(crash.signal().number());
        }
        return state == null && end != null && end.kind().equals(Manifest.End.SIGNAL) ? Signals.name(end.code()) : null;
    }

    String summary() {
        Manifest.End end = process.end();
        // People know a program by the name that started it, which may be a link's.
        String program = process.command().stream()
                .findFirst()
                .filter(word -> word.matches("\\S+"))
                .orElse(process.executable());
        StringBuilder text =
                new StringBuilder(program.substring(program.lastIndexOf('/') + 1) + " (pid " + process.pid() + ") ");
        if (state != null) {
            text.append(state);
        } else if (end == null || end.kind().equals(Manifest.End.UNRECORDED)) {
            text.append("was still running");
        } else {
            text.append(
                    end.kind().equals(Manifest.End.SIGNAL)
                            ? "died of " + Signals.name(end.code())
                            : "exited with code " + end.code());
        }
        if (crash != null && !crash.signal().fatal()) {
            text.append(" after its handler caught ")
                    .append(Signals.name(crash.signal().number()));
        }
        if (explanation.detail != null) {
            text.append(": ").append(explanation.detail);
            explanation.links.stream()
                    .filter(link -> link.kind().equals("crash"))
                    .flatMap(link -> Stream.ofNullable(link.at()))
                    .findFirst()
                    .ifPresent(frame -> text.append(", in ").append(frame.describe()));
        }
        text.append('.');
        if (deadlock.size() == 1) {
            text.append(" Deadlock: thread ").append(deadlock.get(0)).append(" waits for a mutex that it holds.");
        } else if (!deadlock.isEmpty()) {
            text.append(" Deadlock: thread ").append(deadlock.get(0));
            for (int next = 1; next <= deadlock.size(); next++) {
                text.append(next == 1 ? " waits for " : ", which waits for ")
                        .append(deadlock.get(next % deadlock.size()));
            }
            text.append('.');
        }
        return text + deadlockOfTasks();
    }

    private String deadlockOfTasks() {
        List<String> names = tasks.stream()
                .filter(LanguageTask::deadlocked)
                .map(LanguageTask::name)
                .toList();
        if (names.size() <= 1) {
            return names.isEmpty() ? "" : " Deadlock: " + names.get(0) + " waits for itself.";
        }
        int named = Math.min(MOST_NAMED_TASKS, names.size() - 1);
        return " Deadlock among " + String.join(", ", names.subList(0, named)) + " and "
                + (named == names.size() - 1 ? names.get(named) : (names.size() - named) + " more") + ".";
    }
}
