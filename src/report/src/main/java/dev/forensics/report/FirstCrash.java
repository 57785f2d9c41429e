package dev.forensics.report;

import dev.forensics.debug.events.Quoting;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.report.scene.EventOverview.Delivery;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.manifest.Manifest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Which signal began a crash. A crash handler may raise the signal again, abort, or exit. */
record FirstCrash(EventOverview overview, Manifest.@Nullable End end) {
    /** For an end without stacks. A thread that exits with a failure before its fault's handler returns has crashed too. */
    Optional<Delivery> byEvents() {
        return fatal().or(() -> end != null && end.kind().equals(Manifest.End.EXIT) && end.code() != 0
                ? overview.openFaultOf(end.tid())
                : Optional.empty());
    }

    private Optional<Delivery> fatal() {
        return overview.signals().stream()
                .filter(delivery -> delivery.signal().fatal())
                .findFirst();
    }

    /** The earliest whose handler is still on a stack at the end, or to whose instruction a handler has just returned. */
    Optional<Delivery> byStacks(CrashScene atEnd) {
        List<Delivery> signals = overview.signals();
        Optional<Delivery> fatal = fatal();
        Map<String, Delivery> latest = new HashMap<>();
        signals.stream()
                .filter(delivery -> !delivery.signal().fatal() && delivery.mayBeginCrash())
                .forEach(delivery -> latest.put(
                        delivery.tid() + "@"
                                + Quoting.hex(delivery.signal().registers().pc()),
                        delivery));
        List<Delivery> open = new ArrayList<>();
        for (ThreadImage thread : latest.isEmpty() || end == null ? List.<ThreadImage>of() : atEnd.threads()) {
            List<StackFrame> stack = atEnd.stack(thread.tid());
            for (int depth = 0; depth < stack.size(); depth++) {
                Delivery delivery =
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
        return open.stream().min(Comparator.comparingInt(signals::indexOf)).or(() -> fatal);
    }
}
