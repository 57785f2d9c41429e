package dev.forensics.report.inference;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.Quoting;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.report.scene.ProcessEvents;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Looks for a value's bytes in all that the process read, exactly or observed. The best match wins, and then the latest. */
public final class InputSearch implements ProcessEvents.Visitor {
    private static final Set<Integer> READS_AT_OFFSET =
            Set.of(SyscallNumbers.PREAD64, SyscallNumbers.PREADV, SyscallNumbers.PREADV2);

    /** Their buffers are all data, and follow each other. A message's may also be an address or a header. */
    private static final Set<Integer> SCATTER =
            Set.of(SyscallNumbers.READV, SyscallNumbers.PREADV, SyscallNumbers.PREADV2);

    private static final int EVENTS_BETWEEN_CLOCK_READS = 4096;

    private record Hit(long event, int tid, long timeNs, long offset, BytePattern.Match match) {}

    private final CrashScene scene;
    private final BytePattern pattern;
    private final long untilNs;
    private @Nullable Hit best;
    private long hits;
    private long cutInputs;
    private long visited;
    private boolean isPastEnd;
    private boolean isLate;

    /** Only inputs up to {@code untilNs} from the start of the window count. */
    public InputSearch(CrashScene scene, BytePattern pattern, long untilNs) {
        this.scene = scene;
        this.pattern = pattern;
        this.untilNs = untilNs;
        if (pattern.isWorthSearching()) {
            ProcessEvents.visit(scene.recording(), scene.serial(), this);
        }
    }

    private boolean isInput(int call, long result, long timeNs) {
        isPastEnd = timeNs > untilNs;
        isLate |= visited++ % EVENTS_BETWEEN_CLOCK_READS == 0 && !scene.hasTime();
        return !isPastEnd && result > 0 && (EventOverview.INPUT_CALLS.contains(call) || READS_AT_OFFSET.contains(call));
    }

    @Override
    public void exact(EventCursor event, long number, int tid, long timeNs) {
        if (event.tag() == EventTag.CALL && isInput(event.callNumber(), event.result(), timeNs)) {
            search(event.callNumber(), event.writtenBytes(), number, tid, timeNs);
        }
    }

    @Override
    public void observed(ObservedEvent event, long timeNs) {
        if (event instanceof ObservedEvent.Call call && isInput(call.number(), call.result(), timeNs)) {
            List<ObservedEvent.Excerpt> written = call.excerpts().stream()
                    .filter(excerpt -> excerpt.use() == ObservedEvent.Use.WRITTEN)
                    .toList();
            cutInputs += written.stream().anyMatch(ObservedEvent.Excerpt::isCut) ? 1 : 0;
            List<ByteBuffer> buffers =
                    written.stream().map(ObservedEvent.Excerpt::bytes).toList();
            search(
                    call.number(),
                    buffers,
                    DecodedEvent.NO_NUMBER,
                    event.origin().tid(),
                    timeNs);
        }
    }

    private void search(int call, List<ByteBuffer> buffers, long event, int tid, long timeNs) {
        long passed = 0;
        boolean isFound = false;
        for (ByteBuffer buffer : buffers) {
            BytePattern.Match match = pattern.in(buffer).orElse(null);
            isFound |= match != null;
            if (match != null && (best == null || match.strength() >= best.match.strength())) {
                best = new Hit(event, tid, timeNs, passed + match.offset(), match);
            }
            passed += SCATTER.contains(call) ? buffer.remaining() : 0;
        }
        hits += isFound ? 1 : 0;
        isLate |= isFound && !scene.hasTime();
    }

    @Override
    public boolean isSatisfied() {
        return isPastEnd || isLate;
    }

    public Optional<TrailLink> link() {
        return Optional.ofNullable(best).map(hit -> {
            String text = "This input holds the bytes " + Quoting.quote(pattern.bytes(), false) + " at offset "
                    + hit.offset + (hit.match.hasEqual() ? ", and further on." : ".")
                    + (hits == 1 ? "" : " It is the best and latest of " + hits + " that do.");
            String moment =
                    hit.event == DecodedEvent.NO_NUMBER ? hit.timeNs / 1_000_000 + "ms" : Long.toString(hit.event);
            return scene.links()
                    .withoutStack("input", text, hit.tid, hit.event, moment, hit.timeNs)
                    .inferredFrom(new TrailLink.Evidence(null, null, null, null, hit.offset, hits - 1));
        });
    }

    /** A sentence about what the search has left open, or nothing. */
    public String caveat() {
        if (isLate) {
            return " The time limit ended the search among the inputs; --time-limit gives it longer.";
        } else if (best != null) {
            return "";
        } else if (!pattern.isWorthSearching()) {
            return " The value is too short or too common to be looked for in the inputs.";
        }
        return cutInputs == 0
                ? " No recorded input holds its bytes."
                : " No recorded input holds its bytes, but of " + cutInputs + " only the start was kept.";
    }
}
