package dev.forensics.report.runtime;

import dev.forensics.debug.travel.Position;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.ForensicsException;
import dev.forensics.report.language.Thrown;
import dev.forensics.x86.cpu.Registers;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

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
        }
        timeline.seekEvent(Math.min(event, timeline.lastEvent()));
        if (walkTo(inspection, event).noneMatch(stop -> stop.moment().equals(this))) {
            throw missing();
        }
    }

    /** Of the throw at which the process stands. Of several on the way to one event that look the same, the last. */
    public static Optional<ThrowMoment> here(Inspection inspection, Thrown thrown) {
        Timeline timeline = inspection.timeline();
        Position origin = timeline.position();
        Registers registers = inspection.currentThread().registers();
        Optional<ThrowMoment> moment = walkTo(inspection, timeline.event())
                .flatMap(stop -> stop.sighting().thrown().identity() == thrown.identity()
                                && inspection.currentThread().registers().hasSamePcAndGeneral(registers)
                        ? Stream.of(stop.moment())
                        : Stream.empty())
                .reduce((earlier, later) -> later);
        timeline.seek(origin);
        return moment;
    }

    /** Stops at each throw on the way to an event, of the runtimes that are there now. */
    private static Stream<ThrowWalk.Stop> walkTo(Inspection inspection, long event) {
        Timeline timeline = inspection.timeline();
        Set<Long> sites = inspection.languages().throwSites(inspection.view());
        if (sites.isEmpty()) {
            return Stream.empty();
        } else if (event == timeline.firstEvent()) {
            timeline.seekStart();
        } else {
            timeline.seekEvent(event - 1);
        }
        ThrowWalk walk = new ThrowWalk(inspection, sites);
        return Stream.generate(walk::next)
                .takeWhile(stop -> stop.isPresent() && stop.get().moment().event <= event)
                .map(Optional::orElseThrow);
    }

    private ForensicsException missing() {
        return new ForensicsException("there is no throw " + this
                + "; 'forensics exceptions --each' lists them, and a time has a unit, as in " + this + "s");
    }

    @Override
    public String toString() {
        return event + "." + number;
    }
}
