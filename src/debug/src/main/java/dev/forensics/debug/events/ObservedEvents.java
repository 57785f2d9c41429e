package dev.forensics.debug.events;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.observed.ObservedEvent.Origin;
import dev.forensics.trace.observed.ObservedLog;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.trace.syscall.SyscallTable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decodes what all threads logged while they were observed. It begins early enough to know their descriptors. */
final class ObservedEvents implements EventSource {
    private static final Set<Integer> FORKS =
            Set.of(SyscallNumbers.FORK, SyscallNumbers.VFORK, SyscallNumbers.CLONE, SyscallNumbers.CLONE3);

    private final WalkContext context;
    private final BiConsumer<ObservedEvent, DecodedEvent> listener;
    private final Manifest manifest;
    private final long fromNs;
    private final Iterator<ObservedEvent> log;
    private final Map<Long, Manifest.ProcessInfo> processes = new HashMap<>();
    private final Map<Integer, List<Manifest.ProcessInfo>> processesByPid;
    private final Map<ThreadKey, Integer> nextSequences = new HashMap<>();
    private @Nullable ObservedEvent next;

    private record ThreadKey(long process, int tid) {}

    /** {@code listener} also gets each event that the sink does, apart from notes, and the record behind it. */
    ObservedEvents(WalkContext context, EventFilter.Period period, BiConsumer<ObservedEvent, DecodedEvent> listener) {
        this.context = context;
        this.listener = listener;
        this.manifest = context.recording.manifest();
        manifest.processes().forEach(process -> processes.put(process.serial(), process));
        this.processesByPid = manifest.processes().stream().collect(Collectors.groupingBy(Manifest.ProcessInfo::pid));
        this.fromNs = lastNamingNs(onRecordingClock(period.sinceNs()));
        this.log = new ObservedLog(context.recording.file())
                .forwards(fromNs, onRecordingClock(period.untilNs()))
                .iterator();
        this.next = log.hasNext() ? log.next() : null;
    }

    private long onRecordingClock(long sinceStartNs) {
        return sinceStartNs > Long.MAX_VALUE - Math.max(0, manifest.startNs())
                ? Long.MAX_VALUE
                : manifest.startNs() + sinceStartNs;
    }

    /** From when on each group that was alive at some time has had a checkpoint, or its birth, before that time. */
    private long lastNamingNs(long timeNs) {
        Map<Long, Long> namedNs = new HashMap<>();
        manifest.checkpoints().stream()
                .filter(checkpoint -> checkpoint.timeNs() <= timeNs)
                .forEach(checkpoint -> namedNs.merge(checkpoint.stream(), checkpoint.timeNs(), Math::max));
        return manifest.stretches().stream()
                .filter(stretch -> stretch.startNs() <= timeNs && stretch.endNs() >= timeNs)
                .mapToLong(stretch -> namedNs.getOrDefault(stretch.stream(), manifest.startNs()))
                .min()
                .orElse(manifest.startNs());
    }

    @Override
    public long timeNs() {
        return next == null ? 0 : context.sinceStart(next.origin().timeNs());
    }

    @Override
    public boolean advance(Consumer<DecodedEvent> sink) {
        ObservedEvent event = next;
        Manifest.ProcessInfo process =
                event == null ? null : processes.get(event.origin().process());
        if (event != null && process != null) {
            followSequence(process, event.origin(), sink);
            decode(process, event).ifPresent(decoded -> {
                sink.accept(decoded);
                listener.accept(event, decoded);
            });
        }
        next = log.hasNext() ? log.next() : null;
        return next != null;
    }

    private void followSequence(Manifest.ProcessInfo process, Origin origin, Consumer<DecodedEvent> sink) {
        Integer due = nextSequences.put(new ThreadKey(origin.process(), origin.tid()), origin.sequence() + 1);
        if (due == null) {
            // A child may get to log something before its parent's fork has returned.
            relative(process.parentPid(), parent -> parent.serial() < process.serial(), Comparator.reverseOrder())
                    .ifPresent(parent -> context.descriptors.inherit(parent, process.serial()));
            // The first checkpoint holds all threads still, so in a window from the start none has logged before it.
            boolean isSeenFromBirth =
                    process.startNs() > fromNs || (manifest.fromStart() && fromNs <= manifest.startNs());
            due = isSeenFromBirth ? 0 : origin.sequence();
        }
        int lost = origin.sequence() - due;
        if (lost > 0) {
            context.descriptors.forget(process.serial());
            EventHeader header = header(process, origin, "events_lost", false);
            if (context.filter.wantsLoss(header)) {
                sink.accept(DecodedEvent.ofLoss(header, lost));
            }
        }
    }

    /** Pids are reused, so this is the serial of the first in some order. */
    private Optional<Long> relative(int pid, Predicate<Manifest.ProcessInfo> fits, Comparator<Long> order) {
        return processesByPid.getOrDefault(pid, List.of()).stream()
                .filter(fits)
                .map(Manifest.ProcessInfo::serial)
                .min(order);
    }

    private EventHeader header(Manifest.ProcessInfo process, Origin origin, String name, boolean failed) {
        return new EventHeader(
                process.pid(),
                origin.tid(),
                DecodedEvent.NO_NUMBER,
                context.sinceStart(origin.timeNs()),
                name,
                false,
                failed);
    }

    private Optional<DecodedEvent> decode(Manifest.ProcessInfo process, ObservedEvent event) {
        if (event instanceof ObservedEvent.Call call) {
            return decodeCall(process, call);
        }
        RareEvent shown = RareEvent.of((ObservedEvent.Signal) event);
        return context.plain(header(process, event.origin(), shown.name(), false), shown.kind(), shown.text());
    }

    private Optional<DecodedEvent> decodeCall(Manifest.ProcessInfo process, ObservedEvent.Call call) {
        if (FORKS.contains(call.number()) && call.result() > 0) {
            long timeNs = call.origin().timeNs() - call.durationNs();
            relative(
                            (int) call.result(),
                            child -> child.parentPid() == process.pid()
                                    && (child.end() == null || child.end().timeNs() >= timeNs),
                            Comparator.naturalOrder())
                    .ifPresent(child -> context.descriptors.inherit(process.serial(), child));
        }
        EventHeader header = header(
                process,
                call.origin(),
                SyscallTable.name(call.number()),
                call.hasReturned() && Kernel.isError(call.result()));
        if (!context.filter.wants(header) && !DescriptorNames.areChangedBy(call.number(), call.result())) {
            return Optional.empty();
        }
        long[] arguments = new long[RecordedCall.ARGUMENTS];
        Arrays.setAll(
                arguments,
                index -> index < call.arguments().size() ? call.arguments().get(index) : 0);
        return SyscallTable.lookup(call.number())
                .map(row -> new RecordedCall(
                        row.resolve(arguments), arguments, call.result(), new ExcerptMemory(call.excerpts())))
                .map(recorded -> context.decode(process.serial(), header, recorded, 0, call))
                .orElseGet(() -> context.unknownCall(header, call.result()));
    }
}
