package dev.forensics.report.runtime;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.process.ProcessViews;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.incident.IncidentFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** One process of an incident, to be moved through time and read in its languages. It starts at the window's start. */
public final class Inspection implements AutoCloseable {
    private final Timeline timeline;
    private final Symbolizer symbols;
    private final ProcessViews views;
    private final ProcessLanguages languages = new ProcessLanguages();

    /** It closes both. */
    public Inspection(Timeline timeline, Symbolizer symbols) {
        this.timeline = timeline;
        this.symbols = symbols;
        this.views = new ProcessViews(symbols);
    }

    /** Without gdb, so native frames have only ELF symbols. A pid of zero is the usual choice, and the folder is empty. */
    public static Inspection open(IncidentFile incident, int pid, Path scratch) {
        return new Inspection(Timeline.open(incident, pid), Symbolizer.withoutGdb(incident, scratch));
    }

    public Timeline timeline() {
        return timeline;
    }

    public ProcessLanguages languages() {
        return languages;
    }

    /** It holds until the timeline moves. */
    public ProcessView view() {
        return views.of(timeline);
    }

    public ThreadImage currentThread() {
        return timeline.thread(timeline.currentTid()).orElseThrow();
    }

    public List<StackFrame> stack(ThreadImage thread, RuntimeReader.Detail detail) {
        return languages.stack(view(), thread, detail);
    }

    /** Goes to the next throw or rethrow in this exact stretch, of the runtimes that are there now. */
    public Optional<ProcessLanguages.Sighting> nextThrow(Direction direction, RuntimeReader.Detail detail) {
        Optional<ProcessLanguages.Sighting> sighting = Optional.empty();
        while (sighting.isEmpty()
                && timeline.run(direction, new Traps(languages.throwSites(view()), List.of(), signal -> false))
                        instanceof TravelStop.Breakpoint) {
            sighting = languages.thrown(view(), currentThread(), detail);
        }
        return sighting;
    }

    @Override
    public void close() {
        symbols.close();
        timeline.close();
    }
}
