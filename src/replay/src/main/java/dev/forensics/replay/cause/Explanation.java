package dev.forensics.replay.cause;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The part of a report that is still being found out. What it holds stands even if the search breaks off. */
final class Explanation {
    final List<Link> links = new ArrayList<>();
    final List<String> warnings = new ArrayList<>();

    /** What happened, beyond the signal's name. */
    @Nullable
    String detail;

    @Nullable
    String end;

    private @Nullable Link guilty;
    private String reason = "";

    /** Adds the link unless it is there. */
    void blame(Link link, String why) {
        if (!links.contains(link)) {
            links.add(link);
        }
        guilty = link;
        reason = why;
    }

    /** There is none where the guilty stack has no frame of the program's own. */
    Report.@Nullable Culprit culprit() {
        Link link = guilty;
        Frame at = link == null ? null : link.at();
        if (link == null || at == null) {
            return null;
        }
        return new Report.Culprit(
                reason,
                at.function(),
                at.file(),
                at.line(),
                at.describe(),
                link.tid(),
                link.event(),
                link.secondsBefore(),
                links.indexOf(link));
    }
}
