package dev.forensics.report;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.cause.FailureCause;
import dev.forensics.report.runtime.LanguageRuntimes;
import dev.forensics.report.sampling.LoopProfile;
import dev.forensics.report.sampling.MemoryGrowth;
import dev.forensics.report.sampling.SampledStacks;
import dev.forensics.report.sampling.TimeProfile;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.report.scene.RuntimeFrames;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.OutputMatch;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Has a process examined, and puts the report together from that and from its last events. */
public final class Investigation {
    public static final Duration DEFAULT_TIME_LIMIT = Duration.ofSeconds(40);

    /**
     * Explains the end of one process.
     *
     * @param pid zero for the process that crashed, else the oldest that still ran
     * @param at the moment to explain in place of the end: a throw, or any moment for the last throw before it
     * @param scratch an empty directory
     * @param timeLimit after which no further step backwards is begun
     * @param progress is told what is going on
     */
    public record Options(
            int pid,
            @Nullable String at,
            Path scratch,
            List<Path> debugDirectories,
            Duration timeLimit,
            Consumer<String> progress) {}

    private final IncidentStreams recording;
    private final ProcessInfo process;
    private final EventOverview overview;
    private final Options options;
    private final Explanation explanation = new Explanation();
    private final Examination found;
    private final Map<String, Path> sources = new HashMap<>();
    private @Nullable SampledStacks profile;
    private @Nullable SampledStacks memoryGrowth;

    private Investigation(IncidentStreams recording, ProcessInfo process, Options options) {
        this.recording = recording;
        this.process = process;
        this.options = options;
        this.overview = new EventOverview(recording, process.serial());
        this.found = new Examination(recording, process, overview, explanation, options.progress);
    }

    public static Findings run(IncidentFile file, Options options) {
        options.progress.accept("reading the events");
        IncidentStreams recording = IncidentStreams.of(file);
        return new Investigation(recording, recording.manifest().chosenProcess(options.pid), options).run();
    }

    private Findings run() {
        Manifest manifest = recording.manifest();
        overview.gaps(process.pid())
                .forEach(gap -> explanation.warnings.add(
                        "the recording has a gap (" + gap.cause() + "), across which no trail can be followed"));
        manifest.warnings().forEach(warning -> explanation.warnings.add(warning.text()));
        long lost = overview.stretches(process.pid()).stream()
                .mapToLong(Manifest.Stretch::lostEvents)
                .sum();
        if (lost > 0) {
            explanation.warnings.add(lost + " observed events were lost, so inputs and calls may be missing");
        }
        if (hasOnlyEvents() && options.at == null) {
            found.crash = new FirstCrash(overview, process.end()).byEvents().orElse(null);
            found.isEndUnseen = true;
            found.threadsNote = "The process was only observed and has no checkpoint, so there are no stacks.";
            explanation.end = "Without the process's memory there is no trail to follow.";
        } else {
            examine();
        }
        noteUnknownGrowth();
        options.progress.accept("decoding the last events");
        return conclude();
    }

    /** Without this, a missing section would read as if the memory had not grown. */
    private void noteUnknownGrowth() {
        Manifest.End end = process.end();
        if (found.state == null && end != null && end.wasKilled() && !end.isExact()) {
            explanation.end = (explanation.end == null ? "" : explanation.end + " ")
                    + "Where the memory went is unknown: that takes a replay, and the end was not recorded exactly.";
        }
    }

    private boolean hasOnlyEvents() {
        List<Manifest.Stretch> stretches = overview.stretches(process.pid());
        return recording.streamsOf(process.serial()).isEmpty()
                && !stretches.isEmpty()
                && stretches.stream().noneMatch(Manifest.Stretch::isExact);
    }

    private void examine() {
        options.progress.accept("going to the end");
        try (Symbolizer symbols = new Symbolizer(recording.file(), options.scratch, options.debugDirectories);
                CrashScene scene = openScene(symbols)) {
            found.examine(scene, options.at);
            downloadSources(symbols);
            if (found.state == null && scene.missingUnwinder().isEmpty()) {
                sample(scene, symbols);
            }
            explanation.warnings.addAll(symbols.warnings());
        } catch (ForensicsException problem) {
            if (found.threads.isEmpty()) {
                throw problem;
            }
            explanation.end = "The trail cannot be followed further: " + problem.getMessage();
        }
    }

    private void downloadSources(Symbolizer symbols) {
        for (TrailLink link : explanation.links) {
            StackFrame frame = link.at();
            if (frame != null && frame.file() != null) {
                sources.computeIfAbsent(
                        frame.file(), file -> symbols.source(frame).orElse(null));
            }
        }
    }

    /** A process that still ran may have been spinning, and one that was killed may have run out of memory. */
    private void sample(CrashScene scene, Symbolizer symbols) {
        Manifest.End end = process.end();
        long deadlineNs = System.nanoTime() + options.timeLimit.toNanos();
        if (end == null || end.kind().equals(Manifest.End.UNRECORDED)) {
            options.progress.accept("sampling the last seconds");
            profile = TimeProfile.of(recording, process.pid(), symbols, deadlineNs)
                    .or(() -> {
                        scene.seekEnd();
                        return LoopProfile.of(scene.timeline(), symbols);
                    })
                    .orElse(null);
        } else if (end.wasKilled() && end.isExact()) {
            options.progress.accept("looking for what made the memory grow");
            scene.seekEnd();
            memoryGrowth = MemoryGrowth.of(recording, scene.timeline(), symbols, deadlineNs)
                    .orElse(null);
        }
    }

    /** A service goes on serving after it has logged a failure. */
    private EventOverview overviewBeforeFailure() {
        Manifest.Trigger trigger = recording.manifest().trigger();
        OutputMatch match = options.at == null && trigger.process() == process.serial() ? trigger.output() : null;
        if (found.untilEvent != Long.MAX_VALUE) {
            return new EventOverview(recording, process.serial(), found.untilEvent);
        }
        return match == null
                ? overview
                : new EventOverview(
                        recording,
                        process.serial(),
                        Long.MAX_VALUE,
                        match.timeNs() - recording.manifest().startNs());
    }

    private Findings conclude() {
        EventOverview before = overviewBeforeFailure();
        LastMoments last = new LastMoments(recording, process, before, found.crash, found.failure, explanation);
        Headline headline = new Headline(process, found.crash, explanation, found.deadlock, found.tasks, found.state);
        RecentEvents recent = last.recent();
        Report report = new Report(
                recording.manifest().service(),
                process.pid(),
                process.command(),
                headline.summary(),
                headline.signal(),
                last.mode(),
                found.failure == null ? null : found.failure.sighting().failure(),
                found.failure == null ? null : FailureCause.note(found.failure),
                culprit(),
                explanation.links.stream()
                        .map(link -> link.needsCall() ? link.withCall(callOf(link, recent)) : link)
                        .toList(),
                explanation.end,
                last.inputOfCrashedThread(),
                last.request(options.scratch, explanation.warnings::add),
                last.withCalls(found.threads, found.isEndUnseen),
                found.tasks,
                found.threadsNote,
                found.deadlock,
                profile,
                memoryGrowth,
                Math.max(1, before.recentFromEvent()),
                before.recentFromNs(),
                recent.lastInputs(),
                last.output(),
                recent.lastFailures(),
                explanation.warnings.stream().distinct().toList(),
                /* redacted= */ false);
        Report redacted = new Redaction(report, found.failure).report(headline);
        return new Findings(report, redacted, recording.manifest(), overview, recent.all(), sources);
    }

    private @Nullable DecodedEvent callOf(TrailLink link, RecentEvents recent) {
        if (link.pid() == process.pid()) {
            return recent.find(link.key());
        }
        ProcessInfo other = recording.manifest().chosenProcess(link.pid());
        EventOverview events = new EventOverview(recording, other.serial());
        return new RecentEvents(recording, other, events, Set.of(link.key()), explanation.warnings).find(link.key());
    }

    private CrashScene openScene(Symbolizer symbols) {
        long deadlineNs = System.nanoTime() + options.timeLimit.toNanos();
        return new CrashScene(
                recording, process, overview, deadlineNs, symbols, new RuntimeFrames(LanguageRuntimes.ALL));
    }

    /** There is none where the guilty stack has no frame of the program's own. */
    private Report.@Nullable Culprit culprit() {
        TrailLink link = explanation.guilty().orElse(null);
        StackFrame at = link == null ? null : link.at();
        if (link == null || at == null) {
            return null;
        }
        return new Report.Culprit(
                explanation.reason(),
                at.function(),
                at.file(),
                at.line(),
                at.describe(),
                link.pid(),
                link.tid(),
                link.event(),
                link.moment(),
                link.secondsBefore(),
                explanation.links.indexOf(link),
                explanation.links.subList(0, explanation.links.indexOf(link) + 1).stream()
                        .anyMatch(TrailLink::inferred));
    }
}
