package dev.forensics.report.trail;

import dev.forensics.report.scene.TrailLink;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The part of a report that is still being found out. What it holds stands even if the search breaks off. */
public final class Explanation {
    public final List<TrailLink> links = new ArrayList<>();
    public final List<String> warnings = new ArrayList<>();

    /** What happened, beyond the signal's name. */
    @Nullable
    public String detail;

    @Nullable
    public String end;

    private @Nullable TrailLink guilty;
    private String reason = "";

    /** Adds the link unless it is there. */
    public void blame(TrailLink link, String why) {
        if (!links.contains(link)) {
            links.add(link);
        }
        guilty = link;
        reason = why;
    }

    /** Adds the first so many of a trail's writes, and its end. Spills are left out unless they are guilty. */
    public void addWrites(Trail trail, int count, Optional<TrailLink> suspect) {
        trail.writes.subList(0, count).stream()
                .filter(write -> !write.isSpill() || suspect.equals(Optional.of(write.link())))
                .forEach(write -> links.add(write.link()));
        end = trail.end.sentence + trail.remark;
    }

    public Optional<TrailLink> guilty() {
        return Optional.ofNullable(guilty);
    }

    public String reason() {
        return reason;
    }
}
