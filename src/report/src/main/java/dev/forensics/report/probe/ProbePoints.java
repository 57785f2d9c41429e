package dev.forensics.report.probe;

import dev.forensics.debug.probe.ProbeProgram;
import dev.forensics.debug.probe.ReplayClock;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.x86.code.Script;
import dev.forensics.x86.code.Term;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The places that a script logs. A record has the number of its point, and then that point's values. */
final class ProbePoints {
    private record Point(StackFrame place, String location, Map<String, ValueFormat> values) {}

    private final List<Point> points = new ArrayList<>();
    private final StringBuilder text = new StringBuilder();

    static void beginRecord(Script script, Term point) {
        script.put(ProbeProgram.MARK);
        script.put(point);
    }

    int nextNumber() {
        return points.size();
    }

    /** Returns its number. The values are in the order of the log. */
    int add(StackFrame place, Map<String, ValueFormat> values) {
        points.add(new Point(place, place.describe(), values));
        return points.size() - 1;
    }

    ProbeHit read(ByteBuffer log, int pid, ReplayClock clock, long windowStartNs) {
        Point point = points.get((int) log.getLong());
        Map<String, String> values = new LinkedHashMap<>();
        point.values.forEach((expression, format) -> {
            text.setLength(0);
            format.write(log, text);
            values.put(expression, text.toString());
        });
        StackFrame place = point.place;
        return new ProbeHit(
                Math.max(0, clock.timeNs() - windowStartNs),
                pid,
                clock.tid(),
                clock.event(),
                place.language(),
                place.function(),
                place.file(),
                place.line(),
                values,
                point.location);
    }
}
