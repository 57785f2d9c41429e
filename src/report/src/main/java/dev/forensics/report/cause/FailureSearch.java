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
import dev.forensics.report.trail.Trail;
import dev.forensics.trace.manifest.OutputMatch;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds an exception or a panic, and leaves the scene at its throw if the replay reaches that. */
public record FailureSearch(CrashScene scene, Inspection inspection, Detours detours) {
    /** Where no traceback says that there was a failure, only so much of the end is searched for one. */
    private static final long LAST_MOMENTS_NS = 1_000_000_000;

    /** How long before its traceback is printed an exception may have been thrown. */
    private static final long OLDEST_PRINTED_NS = 10_000_000_000L;

    private static final String GOAL = "the throw";

    /** How well a throw fits what is looked for, from the worst to the best. */
    private enum Fit {
        NONE,
        WEAK,
        LIKELY,
        SURE
    }

    /** How a failure is known, from the best way to the worst. */
    public enum Source {
        THROW,
        /** A throw that was replayed, and may be another one than was looked for. */
        SIMILAR_THROW,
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

        public boolean isAtThrow() {
            return source == Source.THROW || source == Source.SIMILAR_THROW;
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
            fatal = detours.search(GOAL, errors != null ? this::backToFatalSite : this::fatalInLastMoments);
        }
        Optional<Found> thrown = fatal.flatMap(sighting -> detours.search(GOAL, () -> backToThrowOf(sighting)));
        if (thrown.isPresent()) {
            return thrown;
        }
        boolean isSearchCut = scene.isObserved() || scene.isAtStartOfExact() || !scene.hasTime() || detours.hasFailed();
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
        return latest(sighting -> Fit.SURE, 0);
    }

    /** The one that the output names, or without a traceback the writer's last if that is recent. */
    public Optional<Found> behind(OutputMatch output) {
        scene.timeline().seekTime(output.timeNs());
        long oldestNs =
                scene.sinceStart(output.timeNs()) - (output.site().isEmpty() ? LAST_MOMENTS_NS : OLDEST_PRINTED_NS);
        return latest(sighting -> fitTo(output, sighting), oldestNs).or(() -> printed(output.tid(), output.text()));
    }

    /** Why the replay has shown no throw, if it was not for lack of one. */
    public Optional<String> hindrance() {
        if (detours.hasFailed()) {
            return Optional.of("The replay broke off on the way back, so it does not reach the throw.");
        }
        return scene.hasTime() ? Optional.empty() : Optional.of(Trail.End.LIMIT.sentence);
    }

    /** A logger may have a thread of its own, so another thread's throw can be the one. */
    private static Fit fitTo(OutputMatch output, ProcessLanguages.Sighting sighting) {
        Failure failure = sighting.failure();
        boolean isWriters = sighting.tid() == output.tid();
        if (!isNamedIn(output.text(), sighting)) {
            return isWriters && output.site().isEmpty() ? Fit.WEAK : Fit.NONE;
        } else if (!output.text().contains(failure.message())) {
            return Fit.WEAK;
        }
        return isWriters ? Fit.SURE : Fit.LIKELY;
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

    private Optional<Found> latest(Function<ProcessLanguages.Sighting, Fit> fit, long oldestNs) {
        Position origin = scene.position();
        Optional<Found> found = detours.search(
                GOAL,
                () -> backTo(
                        () -> languages().throwSites(scene.view()),
                        sighting -> sighting.thrown().isRethrow() ? Fit.NONE : fit.apply(sighting),
                        oldestNs));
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
        Function<ProcessLanguages.Sighting, Fit> fit = candidate -> {
            if (!candidate.reader().language().equals(reader.language())
                    || !reader.isThrowOf(fatal.thrown(), candidate.thrown())) {
                return Fit.NONE;
            }
            return reader.isSurelyThrowOf(fatal.thrown(), candidate.thrown(), candidate.tid() == fatal.tid())
                    ? Fit.SURE
                    : Fit.LIKELY;
        };
        // A fatal site can be the throw itself.
        return inspection
                .thrown(RuntimeReader.Detail.PLACES)
                .filter(sighting -> fit.apply(sighting) == Fit.SURE)
                .flatMap(sighting -> here())
                .or(() -> backTo(() -> languages().throwSites(scene.view(), reader), fit, 0))
                .map(found -> new Found(found.sighting.completedBy(fatal), found.source, found.event, momentOf(found)));
    }

    private @Nullable ThrowMoment momentOf(Found found) {
        return scene.hasTime()
                ? detours.search("the throw's number", () -> ThrowMoment.here(inspection, found.sighting.thrown()))
                        .orElse(null)
                : null;
    }

    /** Goes to the last throw that surely fits, or else to the last of those that fit best. */
    private Optional<Found> backTo(
            Supplier<Set<Long>> sites, Function<ProcessLanguages.Sighting, Fit> fit, long oldestNs) {
        Fit best = Fit.NONE;
        Position place = scene.position();
        while (scene.hasTime() && scene.runTo(Direction.BACKWARD, sites.get()) && scene.timeNs() >= oldestNs) {
            Fit present =
                    inspection.thrown(RuntimeReader.Detail.PLACES).map(fit).orElse(Fit.NONE);
            if (present == Fit.SURE) {
                return here();
            } else if (present.compareTo(best) > 0) {
                best = present;
                place = scene.position();
            }
        }
        if (best == Fit.NONE) {
            return Optional.empty();
        }
        scene.seek(place);
        return here().map(found -> new Found(found.sighting, Source.SIMILAR_THROW, found.event));
    }
}
