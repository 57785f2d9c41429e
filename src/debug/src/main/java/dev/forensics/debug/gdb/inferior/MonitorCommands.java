package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.travel.Moment;
import dev.forensics.debug.travel.ObservedRemarks;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.SafeText;
import dev.forensics.trace.manifest.Manifest;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** The commands behind gdb's {@code monitor}. */
public final class MonitorCommands {
    private static final String HELP = """
            monitor when          the present event and time
            monitor goto MOMENT   go to an event's number, a throw such as 8812.1, a time such as 12.5s, checkpoint:N, start or crash
            """;
    private static final String STALE = """
            gdb has not noticed yet. Tell it with: maintenance flush register-cache
            """;

    private final Inferior inferior;
    private final MonitorExtension extension;
    private boolean isFollowed;
    private boolean hasJumped;

    public MonitorCommands(Inferior inferior, MonitorExtension extension) {
        this.extension = extension;
        this.inferior = inferior;
    }

    /** Returns what to show. */
    public String execute(String line, int selectedTid) {
        List<String> words = List.of(line.strip().split("\\s+", -1));
        if (words.equals(List.of("when"))) {
            return when() + lines(new ObservedRemarks(inferior.timeline()).here());
        } else if (words.size() == 2 && words.get(0).equals("goto")) {
            List<String> remarks = seek(inferior.timeline(), words.get(1), extension);
            inferior.dropCopy();
            hasJumped = true;
            return when() + lines(remarks) + (isFollowed ? "" : STALE);
        } else if (words.equals(List.of("help")) || line.isBlank()) {
            return HELP + extension.help();
        }
        return extension
                .execute(words, inferior.state(), selectedTid)
                .orElseThrow(
                        () -> new ForensicsException("there is no such monitor command; 'monitor help' lists them"))
                .stream()
                .map(text -> SafeText.escape(text) + "\n")
                .collect(Collectors.joining());
    }

    /** Returns what the user must be told about where it has got to. */
    public static List<String> seek(Timeline timeline, String text, MonitorExtension extension) {
        if (extension.seek(text)) {
            return List.of();
        }
        Moment moment = Moment.parse(text);
        moment.seek(timeline);
        return new ObservedRemarks(timeline).afterSeek(moment);
    }

    /** Whether there was a goto since this was last asked. */
    public boolean takeJump() {
        boolean result = hasJumped;
        hasJumped = false;
        isFollowed = true;
        return result;
    }

    /** As gdb's console shows the server's own words. */
    public static String lines(List<String> remarks) {
        return remarks.stream()
                .map(remark -> "forensics: " + SafeText.escape(remark) + "\n")
                .collect(Collectors.joining());
    }

    private static String place(Timeline timeline) {
        if (timeline.observedCheckpoint().isPresent()) {
            return "at an observed checkpoint";
        }
        return (timeline.event() > timeline.lastEvent() ? "after the last event" : "before event " + timeline.event())
                + " (" + timeline.firstEvent() + " to " + timeline.lastEvent() + ")";
    }

    private String when() {
        Timeline timeline = inferior.timeline();
        Manifest manifest = timeline.manifest();
        long timeNs = timeline.timeNs();
        return String.format(
                Locale.ROOT,
                "%s, thread %d, at %.6fs of %.6fs, %s%n",
                place(timeline),
                timeline.currentTid(),
                Math.max(0, timeNs - manifest.startNs()) / 1e9,
                (manifest.endNs() - manifest.startNs()) / 1e9,
                Instant.EPOCH.plusNanos(timeNs).plusNanos(manifest.host().wallClockOffsetNs()));
    }
}
