package dev.forensics.cli.report;

import dev.forensics.cli.output.Terminal;
import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.report.Report;
import dev.forensics.report.scene.TrailLink;
import java.util.List;
import java.util.Locale;

/** A report for the terminal. */
public record ReportText(Report report, Sources sources, GdbCommand gdb) {
    private static final int LINK_FRAMES = 6;
    private static final int THREAD_FRAMES = 24;

    private String before(double seconds) {
        return (seconds < 0.001 ? "under 1 ms" : String.format(Locale.ROOT, "%.3f s", seconds))
                + (report.signal() == null || !report.deadlock().isEmpty() ? " before the end" : " before the crash");
    }

    public void print() {
        printCause();
        if (report.lastInputOfThread() != null) {
            printEvents("Last input of the crashing thread", List.of(report.lastInputOfThread()));
        }
        printThreads();
        printEvents(
                "Last inputs on each connection, from event " + report.recentFromEvent() + " on", report.lastInputs());
        printEvents("Last output", report.lastOutput());
        printEvents("Last failed calls", report.lastFailures());
    }

    /** What happened, the culprit and the trail. */
    public void printCause() {
        report.warnings().forEach(Terminal::warn);
        Terminal.print(report.summary());
        Report.Culprit culprit = report.culprit();
        heading(culprit == null ? "No culprit was found." : "Culprit: " + culprit.location());
        if (culprit != null) {
            sources.line(report.trail().get(culprit.link()).at()).ifPresent(text -> Terminal.print("  | " + text));
            Terminal.print("  " + culprit.reason());
            Terminal.print("  Thread " + culprit.tid() + ", " + before(culprit.secondsBefore())
                    + ". To open gdb at the next event:");
            Terminal.print("  " + gdb.prefix() + culprit.event());
        }
        if (!report.trail().isEmpty()) {
            heading("The trail, backwards");
        }
        for (int index = 0; index < report.trail().size(); index++) {
            printLink(index + 1, report.trail().get(index), culprit != null && culprit.link() == index);
        }
        if (report.trailEnd() != null) {
            Terminal.print("  " + report.trailEnd());
        }
    }

    private void printLink(int number, TrailLink link, boolean isCulprit) {
        String indent = "      ";
        Terminal.print(
                String.format(Locale.ROOT, "  %2d. %s%s", number, link.text(), isCulprit ? "  <-- culprit" : ""));
        if (link.call() != null) {
            Terminal.print(indent + link.call().text());
        }
        String when = link.kind().equals("crash") ? "" : ", " + before(link.secondsBefore());
        Terminal.print(indent + "thread " + link.tid() + ", event " + link.event() + when
                + (link.instruction() == null ? "" : ": " + link.instruction()));
        int own = link.at() == null ? 0 : link.stack().indexOf(link.at());
        for (int depth = 0; depth < Math.min(link.stack().size(), own + LINK_FRAMES); depth++) {
            Terminal.print(indent + "  " + link.stack().get(depth).describe());
            if (depth == own) {
                sources.line(link.at()).ifPresent(text -> Terminal.print(indent + "    | " + text));
            }
        }
    }

    private void printThreads() {
        for (Report.ThreadState thread : report.threads()) {
            heading("Thread " + thread.tid() + (thread.name().isEmpty() ? "" : " (" + thread.name() + ")")
                    + (thread.crashed() ? ", which got the signal" : "")
                    + (thread.waitsFor() == null ? "" : ", waits " + thread.waitsFor()));
            for (int depth = 0; depth < Math.min(thread.stack().size(), THREAD_FRAMES); depth++) {
                Terminal.print(String.format(
                        Locale.ROOT,
                        "  #%-2d %s",
                        depth,
                        thread.stack().get(depth).describe()));
            }
            if (thread.stack().size() > THREAD_FRAMES) {
                Terminal.print("  ...");
            }
        }
    }

    private static void printEvents(String title, List<DecodedEvent> events) {
        if (!events.isEmpty()) {
            heading(title);
            events.forEach(event -> Terminal.print(event.line()));
        }
    }

    private static void heading(String text) {
        Terminal.print("");
        Terminal.print(text);
    }
}
