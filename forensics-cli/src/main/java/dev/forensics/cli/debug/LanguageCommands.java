package dev.forensics.cli.debug;

import dev.forensics.debug.gdb.inferior.MonitorExtension;
import dev.forensics.debug.travel.ProgramState;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.ForensicsException;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.process.ProcessViews;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.runtime.StackText;
import dev.forensics.report.runtime.ThrowMoment;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.incident.IncidentFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What gdb's {@code monitor} shows in the program's own language. Native frames have only their ELF symbols. */
public final class LanguageCommands implements MonitorExtension {
    private static final int MOST_FRAMES = 200;
    private static final int KINDS_OF_TASK = 1000;

    private final ProcessViews views;
    private final Inspection inspection;

    /** The folder is empty, and stays the caller's to delete. */
    public LanguageCommands(IncidentFile file, Timeline timeline, Path scratch) {
        views = new ProcessViews(Symbolizer.withoutGdb(file, scratch));
        inspection = Inspection.of(timeline, views);
    }

    @Override
    public String help() {
        return """
                monitor stack [full]  the selected thread's stack in its language; full adds the locals
                monitor stacks [full] the same for every thread and task
                monitor exception     what the selected thread is about to throw
                """;
    }

    @Override
    public boolean seek(String moment) {
        Optional<ThrowMoment> named = ThrowMoment.parse(moment);
        named.ifPresent(found -> found.seek(inspection));
        return named.isPresent();
    }

    @Override
    public Optional<List<String>> execute(List<String> words, ProgramState state, int tid) {
        ProcessView view = views.of(state);
        RuntimeReader.Detail detail = words.size() == 1 ? RuntimeReader.Detail.PLACES : RuntimeReader.Detail.VALUES;
        List<String> lines = new ArrayList<>();
        switch (String.join(" ", words)) {
            case "stack", "stack full" -> lines.addAll(stackOf(view, threadOf(view, tid), detail));
            case "stacks", "stacks full" -> {
                view.threads().forEach(thread -> lines.addAll(stackOf(view, thread, detail)));
                lines.addAll(StackText.ofTasks(inspection.languages().tasks(view, detail), KINDS_OF_TASK, MOST_FRAMES));
            }
            case "exception" ->
                lines.addAll(
                        inspection
                                .languages()
                                .thrown(view, threadOf(view, tid), RuntimeReader.Detail.VALUES)
                                .map(sighting -> StackText.of(sighting.failure(), MOST_FRAMES))
                                .orElse(
                                        List.of(
                                                "This thread is not at a throw. 'monitor goto' takes those of 'forensics exceptions'.")));
            default -> {
                return Optional.empty();
            }
        }
        inspection.languages().warnings().forEach(warning -> lines.add("forensics: warning: " + warning));
        return Optional.of(lines);
    }

    private static ThreadImage threadOf(ProcessView view, int tid) {
        return view.thread(tid)
                .orElseThrow(() -> new ForensicsException("thread " + tid + " does not exist at this moment"));
    }

    private List<String> stackOf(ProcessView view, ThreadImage thread, RuntimeReader.Detail detail) {
        List<String> lines = new ArrayList<>(List.of("Thread " + thread.tid()));
        lines.addAll(StackText.of(inspection.languages().stack(view, thread, detail), MOST_FRAMES));
        return lines;
    }
}
