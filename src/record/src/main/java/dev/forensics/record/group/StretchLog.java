package dev.forensics.record.group;

import dev.forensics.record.ring.Journal;
import dev.forensics.trace.manifest.Manifest.Stretch;
import dev.forensics.trace.manifest.Note;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Notes in the ring when one group's exact and observed stretches begin and end. */
public final class StretchLog {
    /** A pool may fork all day within one stretch. */
    private static final int MOST_PIDS = 4096;

    private final Journal journal;
    private final long stream;
    private final List<RecordedProcess> members;
    private final Set<Integer> pids = new LinkedHashSet<>();
    private @Nullable Stretch open;
    private long lostEvents;
    private long lastEndNs = Long.MIN_VALUE;

    StretchLog(Journal journal, long stream, List<RecordedProcess> members) {
        this.journal = journal;
        this.stream = stream;
        this.members = members;
    }

    /** Ends the open one. A start before that of the last stretch, or after the present, cannot be true. */
    void begin(String mode, String reason, long startNs) {
        long earliestNs = open == null ? lastEndNs : open.startNs() + 1;
        long sinceNs = Math.max(earliestNs, Math.min(startNs, System.nanoTime()));
        end(sinceNs);
        open = new Stretch(stream, mode, List.of(), reason, sinceNs, 0, 0);
        lostEvents = 0;
        pids.clear();
        members.forEach(member -> pids.add(member.info.pid()));
        renew();
    }

    void end(long endNs) {
        if (open != null) {
            lastEndNs = Math.max(endNs, open.startNs() + 1);
            note(open, lastEndNs);
            open = null;
        }
    }

    void noteMember(RecordedProcess member) {
        if (pids.size() < MOST_PIDS && pids.add(member.info.pid()) && pids.size() == 1) {
            renew();
        }
    }

    void noteLoss(long events) {
        lostEvents += events;
    }

    /** Brings the open stretch's note up to date, as each segment and each seal needs. */
    public void renew() {
        if (open != null) {
            note(open, 0);
        }
    }

    private void note(Stretch stretch, long endNs) {
        if (!pids.isEmpty()) {
            journal.note(Note.of(new Stretch(
                    stream,
                    stretch.mode(),
                    List.copyOf(pids),
                    stretch.reason(),
                    stretch.startNs(),
                    endNs,
                    lostEvents)));
        }
    }

    /** At the start of a segment, so that the list does not outgrow the window for ever. */
    public void forgetEndedMembersIfMany() {
        if (pids.size() >= MOST_PIDS / 2) {
            pids.clear();
            members.forEach(member -> pids.add(member.info.pid()));
        }
    }
}
