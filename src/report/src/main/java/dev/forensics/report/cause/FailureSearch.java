package dev.forensics.report.cause;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Position;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.scene.CrashScene;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds an exception or a panic, and leaves the scene at its throw if the replay reaches that. */
public record FailureSearch(CrashScene scene, Inspection inspection) {
    /** Where no traceback says that there was a failure, only so much of the end is searched for one. */
    private static final long LAST_MOMENTS_NS = 1_000_000_000;

    /** How a failure is known, from the best way to the worst. */
    public enum Source {
        THROW,
        MEMORY,
        TRACEBACK
    }

    /** {@code event} is the next one after the throw, or has no number if the throw was not reached. */
    public record Found(ProcessLanguages.Sighting sighting, Source source, long event) {}

    /** The one that ended the process, from a scene at that end. */
    public Optional<Found> fatal(int tid, @Nullable String errors) {
        if (!scene.hasThread(tid) || languages().readers(scene.view()).isEmpty()) {
            return Optional.empty();
        }
        Position end = scene.position();
        Optional<ProcessLanguages.Sighting> fatal = fatalOf(tid);
        if (fatal.isEmpty() && !scene.isObserved()) {
            fatal = errors != null ? backToFatalSite() : fatalInLastMoments();
        }
        Optional<Found> thrown = fatal.flatMap(this::backToThrowOf);
        if (thrown.isPresent()) {
            return thrown;
        }
        boolean isSearchCut = scene.isObserved() || scene.isAtStartOfExact() || !scene.hasTime();
        scene.seek(end);
        return fatal.map(sighting -> new Found(sighting, Source.MEMORY, DecodedEvent.NO_NUMBER))
                .or(() -> isSearchCut ? printed(tid, errors) : Optional.empty());
    }

    /** From the end of the standard error alone. The scene may stand at any moment of the runtime's life. */
    public Optional<Found> printed(int tid, @Nullable String errors) {
        return Optional.ofNullable(errors)
                .flatMap(words -> languages().printed(scene.view(), scene.thread(scene.currentTid()), words))
                .map(sighting -> new Found(
                        new ProcessLanguages.Sighting(sighting.reader(), tid, sighting.thrown()),
                        Source.TRACEBACK,
                        DecodedEvent.NO_NUMBER));
    }

    /** The one that the current thread is about to throw. */
    public Optional<Found> here() {
        return inspection
                .thrown(RuntimeReader.Detail.VALUES)
                .map(sighting -> new Found(sighting, Source.THROW, scene.event()));
    }

    /** The last new one before the present moment. Without one, the scene stays. */
    public Optional<Found> latest() {
        Position origin = scene.position();
        Optional<Found> found = backTo(
                () -> languages().throwSites(scene.view()),
                sighting -> !sighting.thrown().isRethrow());
        if (found.isEmpty()) {
            scene.seek(origin);
        }
        return found;
    }

    private ProcessLanguages languages() {
        return inspection.languages();
    }

    private Optional<ProcessLanguages.Sighting> fatalOf(int tid) {
        return languages().fatal(scene.view(), scene.thread(tid));
    }

    private Optional<ProcessLanguages.Sighting> backToFatalSite() {
        Set<Long> sites = languages().fatalSites(scene.view());
        Optional<ProcessLanguages.Sighting> fatal = Optional.empty();
        while (fatal.isEmpty() && scene.hasTime() && scene.runTo(Direction.BACKWARD, sites)) {
            fatal = fatalOf(scene.currentTid());
        }
        return fatal;
    }

    /** A search backwards that finds nothing would replay the whole window. */
    private Optional<ProcessLanguages.Sighting> fatalInLastMoments() {
        Set<Long> sites = languages().fatalSites(scene.view());
        if (sites.isEmpty()) {
            return Optional.empty();
        }
        Timeline timeline = scene.timeline();
        Position last = scene.position();
        long exactFromNs = scene.recording().manifest().stretches().stream()
                .filter(stretch -> !stretch.isExact()
                        && stretch.pids().contains(timeline.process().pid()))
                .mapToLong(stretch -> stretch.endNs() + 1)
                .max()
                .orElse(0);
        timeline.seekTime(Math.max(exactFromNs, timeline.timeNs() - LAST_MOMENTS_NS));
        Optional<ProcessLanguages.Sighting> fatal = Optional.empty();
        while (scene.hasTime() && scene.runTo(Direction.FORWARD, sites)) {
            Optional<ProcessLanguages.Sighting> here = fatalOf(scene.currentTid());
            if (here.isPresent()) {
                fatal = here;
                last = scene.position();
            }
        }
        scene.seek(last);
        return fatal;
    }

    private Optional<Found> backToThrowOf(ProcessLanguages.Sighting fatal) {
        RuntimeReader reader = fatal.reader();
        Predicate<ProcessLanguages.Sighting> isWanted =
                candidate -> candidate.reader().language().equals(reader.language())
                        && reader.isThrowOf(fatal.thrown(), candidate.thrown());
        // A fatal site can be the throw itself.
        return inspection
                .thrown(RuntimeReader.Detail.PLACES)
                .filter(isWanted)
                .flatMap(sighting -> here())
                .or(() -> backTo(() -> languages().throwSites(scene.view(), reader), isWanted))
                .map(found -> new Found(found.sighting.completedBy(fatal), Source.THROW, found.event));
    }

    private Optional<Found> backTo(Supplier<Set<Long>> sites, Predicate<ProcessLanguages.Sighting> isWanted) {
        while (scene.hasTime() && scene.runTo(Direction.BACKWARD, sites.get())) {
            if (inspection.thrown(RuntimeReader.Detail.PLACES).filter(isWanted).isPresent()) {
                return here();
            }
        }
        return Optional.empty();
    }
}
