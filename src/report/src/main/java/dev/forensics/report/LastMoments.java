package dev.forensics.report;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.cause.FailureSearch;
import dev.forensics.report.request.Request;
import dev.forensics.report.request.RequestFinder;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.scene.EventKey;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.report.scene.EventOverview.Delivery;
import dev.forensics.report.trail.Explanation;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a process's events say about the time just before its crash, or else before its end. */
final class LastMoments {
    private static final Duration LONGEST_SEARCH = Duration.ofSeconds(20);

    private final IncidentStreams recording;
    private final Manifest manifest;
    private final ProcessInfo process;
    private final EventOverview overview;
    private final @Nullable Delivery crash;
    private final List<EventOverview.Input> inputs;
    private final Set<EventKey> outputs = new LinkedHashSet<>();
    private final Set<EventKey> lastCalls = new HashSet<>();
    private final RecentEvents recent;
    private final FailureSearch.@Nullable Found failure;

    LastMoments(
            IncidentStreams recording,
            ProcessInfo process,
            EventOverview overview,
            @Nullable Delivery crash,
            FailureSearch.@Nullable Found failure,
            Explanation explanation) {
        this.failure = failure;
        this.recording = recording;
        this.manifest = recording.manifest();
        this.process = process;
        this.overview = overview;
        this.crash = crash;
        Manifest.End end = process.end();
        boolean exitsWithFailure = end != null && end.kind().equals(Manifest.End.EXIT) && end.code() != 0;
        inputs = failure != null
                ? inputsBefore(failure)
                : crash != null
                        ? crash.lastInputs()
                        : end != null && exitsWithFailure ? overview.inputsOf(end.tid()) : List.of();
        // A crash handler's log would push out what the program said before the crash.
        outputs.addAll(crash == null ? List.of() : crash.lastOutputs());
        outputs.addAll(overview.outputs());
        Set<EventKey> named = new HashSet<>(outputs);
        inputs.forEach(input -> named.add(input.key()));
        explanation.links.stream()
                .filter(link -> link.needsCall() && link.pid() == process.pid())
                .forEach(link -> named.add(link.key()));
        if (mode().equals(Manifest.Stretch.OBSERVED)) {
            lastCalls.addAll(crash == null ? overview.lastObservedCalls() : crash.lastCalls());
        }
        named.addAll(lastCalls);
        recent = new RecentEvents(recording, process, overview, named, explanation.warnings);
    }

    /** A thread may go on to read other things between a throw and the end. */
    private List<EventOverview.Input> inputsBefore(FailureSearch.Found thrown) {
        boolean isAtEnd = thrown.event() == DecodedEvent.NO_NUMBER || thrown.event() == overview.untilEvent();
        return (isAtEnd ? overview : new EventOverview(recording, process.serial(), thrown.event()))
                .inputsOf(thrown.sighting().tid());
    }

    RecentEvents recent() {
        return recent;
    }

    String mode() {
        Manifest.End end = process.end();
        if (overview.untilEvent() != Long.MAX_VALUE) {
            return Manifest.Stretch.EXACT;
        } else if (crash != null) {
            return crash.isObserved() ? Manifest.Stretch.OBSERVED : Manifest.Stretch.EXACT;
        } else if (end != null
                ? end.inGap()
                : overview.gaps(process.pid()).stream().anyMatch(gap -> gap.endNs() == 0)) {
            return "gap";
        }
        List<Manifest.Stretch> stretches = overview.stretches(process.pid());
        boolean isObserved = end != null
                ? end.isObserved()
                : !stretches.isEmpty() && !stretches.get(stretches.size() - 1).isExact();
        return isObserved ? Manifest.Stretch.OBSERVED : Manifest.Stretch.EXACT;
    }

    @Nullable
    DecodedEvent inputOfCrashedThread() {
        return (crash == null && failure == null) || inputs.isEmpty()
                ? null
                : recent.findInput(inputs.get(inputs.size() - 1).key());
    }

    @Nullable
    Request request(Path scratch, Consumer<String> warnings) {
        ProcessLanguages.Sighting sighting = failure == null ? null : failure.sighting();
        long event = failure != null && failure.event() != DecodedEvent.NO_NUMBER
                ? failure.event()
                : crash != null && !crash.isObserved() ? crash.event() : Long.MAX_VALUE;
        Function<RecentEvents, List<DecodedEvent>> callsOf = events -> events.all().stream()
                .filter(call -> call.kind().equals("call"))
                .takeWhile(call -> call.event() < event && call.timeNs() <= overview.untilNs())
                .filter(this::isBeforeCrash)
                .toList();
        Integer descriptor = sighting == null ? null : sighting.thrown().descriptor();
        return new RequestFinder(
                        recording,
                        process,
                        scratch,
                        input -> input.peer().or(() -> peerAtNextCheckpoint(input)),
                        warnings)
                .find(new RequestFinder.Circumstances(
                        descriptor == null ? callsOf.apply(recent) : backToInput(descriptor, callsOf, warnings),
                        inputs.stream()
                                .flatMap(input -> Stream.ofNullable(recent.find(input.key())))
                                .toList(),
                        descriptor,
                        event,
                        sighting == null ? null : sighting.failure()))
                .orElse(null);
    }

    /** The calls on a descriptor, from the run of calls that has its last input. A slow request's may be long ago. */
    private List<DecodedEvent> backToInput(
            int descriptor, Function<RecentEvents, List<DecodedEvent>> callsOf, Consumer<String> warnings) {
        long deadlineNs = System.nanoTime() + LONGEST_SEARCH.toNanos();
        List<DecodedEvent> calls = new ArrayList<>();
        EventOverview span = overview;
        RecentEvents events = recent;
        while (true) {
            calls.addAll(
                    0,
                    callsOf.apply(events).stream()
                            .filter(events::isRecent)
                            .filter(call -> Objects.equals(call.fd(), descriptor))
                            .toList());
            if (calls.stream().anyMatch(RequestFinder::isInput)) {
                return calls;
            }
            boolean hasTime = System.nanoTime() - deadlineNs < 0;
            Optional<EventOverview> earlier = hasTime ? span.earlier() : Optional.empty();
            if (earlier.isEmpty()) {
                warnings.accept("the request came on descriptor " + descriptor + ", whose last input "
                        + (hasTime
                                ? "is not in the recording"
                                : "was not found in time; 'forensics events --fd " + descriptor + "' has it"));
                return calls;
            }
            span = earlier.get();
            List<String> divergences = new ArrayList<>();
            events = new RecentEvents(recording, process, span, Set.of(), divergences);
            divergences.forEach(warnings);
        }
    }

    /** An accept need not ask who is calling. The next checkpoint knows, if the descriptor is still that connection. */
    private Optional<String> peerAtNextCheckpoint(DecodedEvent input) {
        Optional<Checkpoint> next = recording.streamsOf(process.serial()).stream()
                .flatMap(stream -> recording.streams().getOrDefault(stream, List.of()).stream())
                .filter(chunk -> chunk.kind() == ChunkKind.CHECKPOINT)
                .map(recording::checkpoint)
                .filter(checkpoint -> checkpoint.timeNs() - manifest.startNs() > input.timeNs())
                .findFirst();
        String ownEnd = input.fdName() + " <- ";
        return next
                .filter(checkpoint -> recent.keepsDescriptor(input, checkpoint.timeNs() - manifest.startNs()))
                .stream()
                .flatMap(checkpoint -> checkpoint.processes().stream())
                .filter(image -> image.serial() == process.serial())
                .flatMap(image -> Stream.ofNullable(image.descriptors().get(input.fd())))
                .filter(name -> name.startsWith(ownEnd))
                .map(name -> name.substring(ownEnd.length()))
                .findFirst();
    }

    List<DecodedEvent> output() {
        return outputs.stream()
                .flatMap(key -> Stream.ofNullable(recent.find(key)))
                .toList();
    }

    /** Where the stacks are older than the end, threads that were at work then and have no stack are added. */
    List<Report.ThreadState> withCalls(List<Report.ThreadState> threads, boolean areOlder) {
        // An end is noted only when the recorder learns of it.
        long endNs = crash != null
                ? crash.timeNs()
                : recent.all().stream()
                        .filter(event -> event.kind().equals("call") && isBeforeCrash(event))
                        .mapToLong(DecodedEvent::timeNs)
                        .max()
                        .orElse(0);
        Map<Integer, List<DecodedEvent>> calls = new TreeMap<>(recent.lastCalls(this::mayBeLast, endNs));
        List<Report.ThreadState> all = new ArrayList<>();
        threads.forEach(thread -> all.add(thread.withLastCalls(calls.getOrDefault(thread.tid(), List.of()))));
        threads.forEach(thread -> calls.remove(thread.tid()));
        calls.forEach((tid, made) -> {
            DecodedEvent last = made.get(made.size() - 1);
            if (areOlder && (threads.isEmpty() || RecentEvents.isJustBefore(last, endNs))) {
                all.add(new Report.ThreadState(tid, "", crash != null && crash.tid() == tid, null, List.of(), made));
            }
        });
        return all;
    }

    /** An older call that was decoded for another reason may have been followed by many. */
    private boolean mayBeLast(DecodedEvent call) {
        return isBeforeCrash(call) && (recent.isRecent(call) || lastCalls.contains(EventKey.of(call)));
    }

    private boolean isBeforeCrash(DecodedEvent event) {
        if (failure != null && failure.event() != DecodedEvent.NO_NUMBER) {
            return event.event() < failure.event();
        }
        return crash == null
                || ((crash.isObserved() || event.observed())
                        ? event.timeNs() <= crash.timeNs()
                        : event.event() < crash.event());
    }
}
