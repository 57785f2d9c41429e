package dev.forensics.report.request;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.Quoting;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.scene.EventKey;
import dev.forensics.report.scene.ProcessEvents;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.observed.ObservedEvent;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A decoded call has only the start of its data. This takes the rest of some reads from the recording, with no replay. */
final class WholeInputs implements ProcessEvents.Visitor {
    private final Map<EventKey, DecodedEvent> wanted = new HashMap<>();
    private final Map<DecodedEvent, String> found = new HashMap<>();

    private WholeInputs() {}

    static List<Transfer> of(IncidentStreams recording, long serial, List<DecodedEvent> calls) {
        WholeInputs inputs = new WholeInputs();
        calls.stream()
                .filter(call -> call.cut() && ConnectionCalls.isInput(call))
                .forEach(call -> inputs.wanted.put(EventKey.of(call), call));
        if (!inputs.wanted.isEmpty()) {
            ProcessEvents.visit(recording, serial, inputs);
        }
        return calls.stream()
                .map(call -> transferOf(call, inputs.found.getOrDefault(call, startOf(call))))
                .toList();
    }

    static Transfer transferOf(DecodedEvent call, String start) {
        return new Transfer(
                call, "out".equals(call.direction()), start, Math.max(start.length(), ConnectionCalls.lengthOf(call)));
    }

    static String startOf(DecodedEvent call) {
        return new String(Quoting.unquote(Objects.requireNonNull(call.data())), StandardCharsets.ISO_8859_1);
    }

    @Override
    public boolean isSatisfied() {
        return wanted.isEmpty();
    }

    @Override
    public void exact(EventCursor event, long number, int tid, long timeNs) {
        DecodedEvent call = wanted.remove(EventKey.of(number, tid, timeNs));
        if (call != null) {
            take(call, event.writtenBytes());
        }
    }

    @Override
    public void observed(ObservedEvent event, long timeNs) {
        DecodedEvent call =
                wanted.remove(EventKey.of(DecodedEvent.NO_NUMBER, event.origin().tid(), timeNs));
        if (call != null && event instanceof ObservedEvent.Call logged) {
            take(
                    call,
                    logged.excerpts().stream()
                            .filter(excerpt -> excerpt.use() == ObservedEvent.Use.WRITTEN)
                            .map(ObservedEvent.Excerpt::bytes)
                            .toList());
        }
    }

    /** A call may also write an address or a header. Its data is in the buffers from the one that begins as it does. */
    private void take(DecodedEvent call, List<ByteBuffer> written) {
        StringBuilder all = new StringBuilder();
        written.forEach(bytes -> all.append(StandardCharsets.ISO_8859_1.decode(bytes.duplicate())));
        int start = all.indexOf(startOf(call));
        if (start >= 0) {
            found.put(call, all.substring(start, (int) Math.min(all.length(), start + ConnectionCalls.lengthOf(call))));
        }
    }
}
