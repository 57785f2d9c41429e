package dev.forensics.report.trail;

import dev.forensics.report.Report;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.unwind.StackFrame;
import java.util.ArrayList;
import java.util.List;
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

    /** There is none where the guilty stack has no frame of the program's own. */
    public Report.@Nullable Culprit culprit() {
        TrailLink link = guilty;
        StackFrame at = link == null ? null : link.at();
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
