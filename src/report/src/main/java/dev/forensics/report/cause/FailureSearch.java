package dev.forensics.report.cause;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Moment;
import dev.forensics.debug.travel.Position;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.runtime.ThrowMoment;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.trace.manifest.OutputMatch;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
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

    /**
     * A failure, and how far the replay came towards it.
     *
     * @param event the next one after the throw. It has no number if the throw was not reached.
     * @param moment of the throw itself, if that was counted
     */
    public record Found(
            ProcessLanguages.Sighting sighting,
            Source source,
            long event,
            @Nullable ThrowMoment moment) {
        Found(ProcessLanguages.Sighting sighting, Source source, long event) {
            this(sighting, source, event, null);
        }
    }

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
    private Optional<Found> here() {
        return inspection
                .thrown(RuntimeReader.Detail.VALUES)
                .map(sighting -> new Found(sighting, Source.THROW, scene.event()));
    }

    /** The throw that a moment names, or the last one before it. Without one, the scene stands at that moment. */
    public Optional<Found> at(String moment) {
        Optional<ThrowMoment> named = ThrowMoment.parse(moment);
        if (named.isPresent()) {
            named.get().seek(inspection);
            return here().map(found -> new Found(found.sighting, found.source, found.event, named.get()));
        }
        Moment.parse(moment).seek(scene.timeline());
        return latest(sighting -> true);
    }

    /** The one that a traceback in the output names, or without a traceback the writer's last. */
    public Optional<Found> behind(OutputMatch output) {
        scene.timeline().seekTime(output.timeNs());
        Optional<Found> found = latest(sighting ->
                output.site().isEmpty() ? sighting.tid() == output.tid() : isNamedIn(output.text(), sighting));
        return found.or(() -> printed(output.tid(), output.text()));
    }

    /** Two marks of three must be there: logging may itself throw that type, and a class may word its own message. */
    private static boolean isNamedIn(String text, ProcessLanguages.Sighting sighting) {
        Failure failure = sighting.failure();
        boolean hasPlace = sighting.place()
                .filter(frame -> frame.file() != null && frame.line() != null)
                .map(frame -> Pattern.quote(Objects.requireNonNull(frame.file()).replaceFirst(".*/", "")) + "\\D{1,8}"
                        + frame.line() + "\\b")
                .filter(place -> Pattern.compile(place).matcher(text).find())
                .isPresent();
        boolean hasMessage = !failure.message().isEmpty() && text.contains(failure.message());
        return text.contains(failure.type()) ? hasPlace || hasMessage : hasPlace && hasMessage;
    }

    private Optional<Found> latest(Predicate<ProcessLanguages.Sighting> isWanted) {
        Position origin = scene.position();
        Optional<Found> found = backTo(
                () -> languages().throwSites(scene.view()),
                isWanted.and(sighting -> !sighting.thrown().isRethrow()));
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
                .map(found -> new Found(found.sighting.completedBy(fatal), Source.THROW, found.event, momentOf(found)));
    }

    private @Nullable ThrowMoment momentOf(Found found) {
        return scene.hasTime()
                ? ThrowMoment.here(inspection, found.sighting.thrown()).orElse(null)
                : null;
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
