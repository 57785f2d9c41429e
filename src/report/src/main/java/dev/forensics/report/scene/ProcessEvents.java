package dev.forensics.report.scene;

import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.observed.ObservedLog;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One pass over a process's exact and observed events, in order, without a replay and without keeping any. */
public final class ProcessEvents {
    /** Times count from the start of the window. */
    public interface Visitor {
        default void checkpoint(ProcessImage image) {}

        void exact(EventCursor event, long number, int tid, long timeNs);

        void observed(ObservedEvent event, long timeNs);

        default boolean isSatisfied() {
            return false;
        }
    }

    private final Manifest manifest;
    private final long serial;
    private final Visitor visitor;
    private final Iterator<ObservedEvent> observed;
    private @Nullable ObservedEvent pending;
    private long events;

    private ProcessEvents(IncidentStreams recording, long serial, Visitor visitor) {
        this.manifest = recording.manifest();
        this.serial = serial;
        this.visitor = visitor;
        this.observed = new ObservedLog(recording.file())
                .forwards(manifest.startNs(), Long.MAX_VALUE)
                .iterator();
    }

    public static void visit(IncidentStreams recording, long serial, Visitor visitor) {
        ProcessEvents pass = new ProcessEvents(recording, serial, visitor);
        List<Long> streams = recording.streamsOf(serial);
        for (long stream : streams.isEmpty() ? recording.streams().keySet() : streams) {
            StreamReader reader = recording.reader(stream);
            pass.visitExact(reader, 0);
            for (Optional<ChunkRef> chunk; !visitor.isSatisfied() && (chunk = reader.nextCheckpoint()).isPresent(); ) {
                Checkpoint checkpoint = recording.checkpoint(chunk.get());
                for (ProcessImage image : checkpoint.processes()) {
                    if (image.serial() == serial) {
                        pass.visitObserved(checkpoint.timeNs());
                        pass.events = image.events();
                        visitor.checkpoint(image);
                    }
                }
                pass.visitExact(reader, checkpoint.timeNs());
            }
        }
        pass.visitObserved(Long.MAX_VALUE);
    }

    private void visitExact(StreamReader reader, long startNs) {
        TurnTracker turn = new TurnTracker();
        for (; reader.peek() && !visitor.isSatisfied(); reader.advance()) {
            EventCursor event = reader.cursor();
            if (!turn.follow(event) && turn.process() == serial && event.isNumbered()) {
                visitor.exact(event, ++events, turn.thread(), sinceStart(Math.max(startNs, turn.timeNs())));
            }
        }
    }

    private void visitObserved(long untilNs) {
        while (!visitor.isSatisfied() && (pending != null || observed.hasNext())) {
            ObservedEvent event = pending != null ? pending : observed.next();
            pending = event.origin().timeNs() > untilNs ? event : null;
            if (pending != null) {
                return;
            } else if (event.origin().process() == serial) {
                visitor.observed(event, sinceStart(event.origin().timeNs()));
            }
        }
    }

    private long sinceStart(long timeNs) {
        return Math.max(0, timeNs - manifest.startNs());
    }
}
