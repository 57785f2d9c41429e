package dev.forensics.report.runtime;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ProcessView;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** Goes forwards from one new throw to the next, through all exact stretches. Rethrows are passed over. */
public final class ThrowWalk {
    /** {@code timeNs} counts from the start of the window. */
    public record Stop(ProcessLanguages.Sighting sighting, ThrowMoment moment, long timeNs) {}

    private final Inspection inspection;
    private final Timeline timeline;
    private final Set<Long> laterSites;
    private Set<Long> sites;
    private ThrowMoment last = new ThrowMoment(0, 0);

    /**
     * From the present moment, which must be at an event or at the start of a stretch.
     *
     * @param laterSites the throw sites of a later moment, for runtimes that are yet to be loaded
     */
    public ThrowWalk(Inspection inspection, Set<Long> laterSites) {
        this.inspection = inspection;
        this.timeline = inspection.timeline();
        this.laterSites = laterSites;
        this.sites = sitesIn(inspection.view());
    }

    private Set<Long> sitesIn(ProcessView view) {
        Set<Long> all = new HashSet<>(laterSites);
        all.addAll(inspection.languages().throwSites(view));
        return all;
    }

    /** Empty at the end of the history, or once the timeline is interrupted. */
    public Optional<Stop> next() {
        while (true) {
            TravelStop stop = inspection.runTo(Direction.FORWARD, sites);
            if (stop instanceof TravelStop.Breakpoint) {
                ProcessView view = inspection.view();
                sites = sitesIn(view);
                Optional<Stop> found = inspection
                        .languages()
                        .thrown(view, inspection.currentThread(), RuntimeReader.Detail.PLACES)
                        .filter(sighting -> !sighting.thrown().isRethrow())
                        .map(this::count);
                if (found.isPresent()) {
                    return found;
                }
            } else if (!(stop instanceof TravelStop.EndOfExact || stop instanceof TravelStop.Landed)) {
                return Optional.empty();
            }
        }
    }

    private Stop count(ProcessLanguages.Sighting sighting) {
        long event = timeline.event();
        last = new ThrowMoment(event, event == last.event() ? last.number() + 1 : 1);
        return new Stop(
                sighting,
                last,
                Math.max(0, timeline.timeNs() - timeline.manifest().startNs()));
    }
}
