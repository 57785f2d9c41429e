package dev.forensics.report.runtime;

import dev.forensics.debug.travel.Position;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.ForensicsException;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A throw as people name it: {@code 8812.2} is the second on the way to event 8812. */
public record ThrowMoment(long event, int number) {
    private static final Pattern FORM = Pattern.compile("(\\d{1,18})\\.(\\d{1,9})");

    public static Optional<ThrowMoment> parse(String text) {
        Matcher parts = FORM.matcher(text);
        return parts.matches()
                ? Optional.of(new ThrowMoment(Long.parseLong(parts.group(1)), Integer.parseInt(parts.group(2))))
                : Optional.empty();
    }

    /** The thread that throws is then the current one. */
    public void seek(Inspection inspection) {
        Timeline timeline = inspection.timeline();
        if (event < timeline.firstEvent() || event > timeline.lastEvent() + 1) {
            throw missing();
        } else if (event == timeline.firstEvent()) {
            timeline.seekStart();
        } else {
            timeline.seekEvent(event - 1);
        }
        Position before = timeline.position();
        timeline.seekEvent(Math.min(event, timeline.lastEvent()));
        Set<Long> sites = inspection.languages().throwSites(inspection.view());
        timeline.seek(before);
        ThrowWalk walk = new ThrowWalk(inspection, sites);
        Optional<ThrowMoment> reached;
        do {
            reached = sites.isEmpty() ? Optional.empty() : walk.next().map(ThrowWalk.Stop::moment);
        } while (reached.filter(moment -> moment.event <= event && !moment.equals(this))
                .isPresent());
        reached.filter(this::equals).orElseThrow(this::missing);
    }

    private ForensicsException missing() {
        return new ForensicsException("there is no throw " + this + "; 'forensics exceptions --each' lists them, and a time has a unit, as in " + this + "s");
    }

    @Override
    public String toString() {
        return event + "." + number;
    }
}
