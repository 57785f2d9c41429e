package dev.forensics.report;

import dev.forensics.debug.events.Quoting;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.cause.AbortCause;
import dev.forensics.report.cause.FaultCause;
import dev.forensics.report.cause.ThreadWaits;
import dev.forensics.report.runtime.LanguageRuntimes;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.report.scene.RuntimeFrames;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the moment at which a process went wrong, asks the question that fits, and puts the report together. */
public final class Investigation {
    public static final Duration DEFAULT_TIME_LIMIT = Duration.ofSeconds(40);
    private static final Set<Integer> CRASH_SIGNALS =
            Set.of(Signals.SIGSEGV, Signals.SIGBUS, Signals.SIGFPE, Signals.SIGILL, Signals.SIGTRAP, Signals.SIGABRT);

    /**
     * Explains the end of one process.
     *
     * @param pid zero for the process that crashed, else the oldest that still ran
     * @param scratch an empty directory
     * @param timeLimit after which no further step backwards is begun
     * @param progress is told what is going on
     */
    public record Options(
            int pid, Path scratch, List<Path> debugDirectories, Duration timeLimit, Consumer<String> progress) {}

    private final IncidentStreams recording;
    private final ProcessInfo process;
    private final EventOverview overview;
    private final Options options;
    private final Explanation explanation = new Explanation();
    private List<Report.ThreadState> threads = List.of();
    private List<Integer> deadlock = List.of();
    private EventOverview.@Nullable Delivery crash;

    private Investigation(IncidentStreams recording, ProcessInfo process, Options options) {
        this.recording = recording;
        this.process = process;
        this.options = options;
        this.overview = new EventOverview(recording, process.serial());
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
        options.progress.accept("replaying to the end");
        try (CrashScene scene = openScene()) {
            examine(scene);
        } catch (ForensicsException failure) {
            if (threads.isEmpty()) {
                throw failure;
            }
            explanation.end = "The trail cannot be followed further: " + failure.getMessage();
        }
        options.progress.accept("decoding the last events");
        // A crash handler's log would push out what the program said before the crash.
        Set<Long> outputs = new TreeSet<>(overview.outputs());
        outputs.addAll(crash == null ? List.of() : crash.lastOutputs());
        Set<Long> named = new HashSet<>(outputs);
        explanation.links.stream().filter(TrailLink::needsCall).forEach(link -> named.add(link.event()));
        long lastInput = crash == null ? 0 : crash.lastInput();
        named.add(lastInput);
        RecentEvents recent =
                new RecentEvents(recording, process, overview.recentFromEvent(), named, explanation.warnings);
        Headline headline = new Headline(process, crash, explanation, deadlock);
        Report report = new Report(
                manifest.service(),
                process.pid(),
                process.command(),
                headline.summary(),
                headline.signal(),
                culprit(),
                explanation.links.stream()
                        .map(link -> link.needsCall() ? link.withCall(recent.numbered(link.event())) : link)
                        .toList(),
                explanation.end,
                recent.inputNumbered(lastInput),
                threads,
                deadlock,
                Math.max(1, overview.recentFromEvent()),
                recent.lastInputs(),
                outputs.stream()
                        .flatMap(event -> Stream.ofNullable(recent.numbered(event)))
                        .toList(),
                recent.lastFailures(),
                explanation.warnings.stream().distinct().toList());
        return new Findings(report, manifest, overview, recent.all());
    }

    private CrashScene openScene() {
        long deadlineNs = System.nanoTime() + options.timeLimit.toNanos();
        Symbolizer symbols = new Symbolizer(recording.file(), options.scratch, options.debugDirectories);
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
                link.tid(),
                link.event(),
                link.secondsBefore(),
                explanation.links.indexOf(link));
    }

    private void examine(CrashScene scene) {
        scene.missingUnwinder().ifPresent(why -> explanation.warnings.add("there are no stacks, because " + why));
        scene.seekEnd();
        Manifest.End end = process.end();
        if (end != null && end.inGap()) {
            examineAfterGap(scene, end);
            return;
        }
        EventOverview.Delivery first = firstCrash(scene).orElse(null);
        crash = first;
        if (first != null) {
            scene.seekCrash(first);
        }
        ThreadWaits waits = new ThreadWaits(scene);
        noteThreads(scene, waits, first == null ? 0 : first.tid());
        deadlock = waits.cycle();
        options.progress.accept("following the trail backwards");
        if (scene.missingUnwinder().isPresent()) {
            explanation.end = "The trail is not followed without stacks.";
        } else if (first != null && first.signal().origin() != Event.SignalOrigin.HERE) {
            new FaultCause(scene, explanation).explainFault(first.tid(), first.signal());
        } else if (!deadlock.isEmpty()) {
            waits.explainCycle(explanation);
        } else if (first != null && AbortCause.isIn(scene.stack(first.tid()))) {
            new AbortCause(scene, explanation, first.tid()).explain();
        } else if (end != null && end.kind().equals(Manifest.End.SIGNAL) && end.code() == Signals.SIGKILL) {
            explanation.end =
                    "SIGKILL cannot be caught, so its sender is unknown; the kernel's log says if memory ran out."
                            + " The threads are shown at their last events.";
        } else if (first != null) {
            explanation.end = "The signal was sent, and not caused by an instruction, so there is no trail to follow.";
        } else {
            explanation.end = "There is no fault, abort or cycle of mutexes from which to follow a trail.";
        }
    }

    /** A process that crashes in a gap usually still gets a last checkpoint, which is as good as a core file. */
    private void examineAfterGap(CrashScene scene, Manifest.End end) {
        boolean showsEnd =
                scene.hasThread(end.tid()) && scene.registers(end.tid()).pc() == end.pc();
        explanation.end =
                "The process ended in a gap of the recording, so there is no trail. The threads are shown as they "
                        + (showsEnd ? "ended." : "were before the gap.");
        noteThreads(scene, new ThreadWaits(scene), showsEnd && end.kind().equals(Manifest.End.SIGNAL) ? end.tid() : 0);
    }

    /**
     * A crash handler may raise the signal again, abort, or exit. The crash is then the earliest signal whose handler is
     * still on a stack at the end, or to whose instruction a handler has just returned.
     */
    private Optional<EventOverview.Delivery> firstCrash(CrashScene scene) {
        List<EventOverview.Delivery> signals = overview.signals();
        Optional<EventOverview.Delivery> fatal =
                signals.stream().filter(delivery -> delivery.signal().fatal()).findFirst();
        Map<String, EventOverview.Delivery> latest = new HashMap<>();
        signals.stream()
                .filter(delivery -> !delivery.signal().fatal()
                        && CRASH_SIGNALS.contains(delivery.signal().number()))
                .forEach(delivery -> latest.put(
                        delivery.tid() + "@"
                                + Quoting.hex(delivery.signal().registers().pc()),
                        delivery));
        List<EventOverview.Delivery> open = new ArrayList<>();
        for (ThreadImage thread :
                latest.isEmpty() || process.end() == null ? List.<ThreadImage>of() : scene.threads()) {
            List<StackFrame> stack = scene.stack(thread.tid());
            for (int depth = 0; depth < stack.size(); depth++) {
                EventOverview.Delivery delivery =
                        latest.get(thread.tid() + "@" + stack.get(depth).pc());
                if (delivery != null
                        && (depth == 0
                                ? fatal.filter(last -> last.tid() == thread.tid())
                                        .isPresent()
                                : stack.get(depth - 1).isSignalFrame())) {
                    open.add(delivery);
                }
            }
        }
        return open.stream()
                .min(Comparator.comparingLong(EventOverview.Delivery::event))
                .or(() -> fatal);
    }

    private void noteThreads(CrashScene scene, ThreadWaits waits, int crashed) {
        threads = scene.threads().stream()
                .map(thread -> new Report.ThreadState(
                        thread.tid(),
                        overview.nameOf(thread),
                        thread.tid() == crashed,
                        waits.of(thread.tid()),
                        scene.stack(thread.tid())))
                .sorted(Comparator.comparing((Report.ThreadState thread) -> !thread.crashed())
                        .thenComparing(Report.ThreadState::tid))
                .toList();
    }
}
