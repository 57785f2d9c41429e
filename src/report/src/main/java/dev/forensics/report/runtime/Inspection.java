package dev.forensics.report.runtime;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.process.ProcessViews;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.incident.IncidentFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** One process of an incident, to be moved through time and read in its languages. */
public final class Inspection implements AutoCloseable {
    private final Timeline timeline;
    private final Supplier<ProcessView> views;
    private final Runnable release;
    private final ProcessLanguages languages = new ProcessLanguages();

    private Inspection(Timeline timeline, Supplier<ProcessView> views, Runnable release) {
        this.timeline = timeline;
        this.views = views;
        this.release = release;
    }

    /** It closes both. */
    public Inspection(Timeline timeline, Symbolizer symbols) {
        this(timeline, viewsOf(timeline, new ProcessViews(symbols)), () -> {
            symbols.close();
            timeline.close();
        });
    }

    /**
     * At the window's start, and without gdb, so native frames have only ELF symbols. A pid of zero is the usual choice,
     * and the folder is empty.
     */
    public static Inspection open(IncidentFile incident, int pid, Path scratch) {
        return new Inspection(Timeline.open(incident, pid), Symbolizer.withoutGdb(incident, scratch));
    }

    /** The timeline stays the caller's to close. */
    public static Inspection of(Timeline timeline, ProcessViews views) {
        return new Inspection(timeline, viewsOf(timeline, views), () -> {});
    }

    /** It moves with the scene, which stays the caller's to close. */
    public static Inspection of(CrashScene scene) {
        return new Inspection(scene.timeline(), scene::view, () -> {});
    }

    private static Supplier<ProcessView> viewsOf(Timeline timeline, ProcessViews views) {
        return () -> views.of(timeline);
    }

    public Timeline timeline() {
        return timeline;
    }

    public ProcessLanguages languages() {
        return languages;
    }

    /** It holds until the timeline moves. */
    public ProcessView view() {
        return views.get();
    }

    public ThreadImage currentThread() {
        return timeline.thread(timeline.currentTid()).orElseThrow();
    }

    public List<StackFrame> stack(ThreadImage thread, RuntimeReader.Detail detail) {
        return languages.stack(view(), thread, detail);
    }

    /** What the current thread is about to throw. */
    public Optional<ProcessLanguages.Sighting> thrown(RuntimeReader.Detail detail) {
        return languages.thrown(view(), currentThread(), detail);
    }

    /** Goes to the next throw or rethrow in this exact stretch, of the runtimes that are there now. */
    public Optional<ProcessLanguages.Sighting> nextThrow(Direction direction, RuntimeReader.Detail detail) {
        Optional<ProcessLanguages.Sighting> sighting = Optional.empty();
        while (sighting.isEmpty() && runTo(direction, languages.throwSites(view())) instanceof TravelStop.Breakpoint) {
            sighting = thrown(detail);
        }
        return sighting;
    }

    TravelStop runTo(Direction direction, Set<Long> addresses) {
        return timeline.run(direction, new Traps(addresses, List.of(), signal -> false));
    }

    @Override
    public void close() {
        release.run();
    }
}
