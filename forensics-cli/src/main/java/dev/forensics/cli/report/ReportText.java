package dev.forensics.cli.report;

import dev.forensics.cli.output.Terminal;
import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.linux.Units;
import dev.forensics.report.Report;
import dev.forensics.report.request.Request;
import dev.forensics.report.runtime.StackText;
import dev.forensics.report.runtime.ThrowMoment;
import dev.forensics.report.sampling.SampledStacks;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.trace.manifest.Manifest;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A report for the terminal. */
public record ReportText(Report report, Sources sources, GdbCommand gdb) {
    private static final int LINK_FRAMES = 6;
    private static final int THREAD_FRAMES = 24;
    private static final int KINDS_OF_TASK = 50;

    /** The page says the same. */
    static String noteOnInference(Report report) {
        return (report.redacted()
                        ? "Redacted: values, messages, calls, output and the command line are left out. "
                        : "")
                + (report.mode().equals(Manifest.Stretch.OBSERVED)
                        ? "The process was only observed at the end, so that cannot be replayed. "
                        : "")
                + (report.trail().stream().anyMatch(TrailLink::inferred)
                        ? "What is marked as inferred is concluded from the code, the checkpoints and the logged calls."
                        : "");
    }

    private String before(double seconds) {
        return (seconds < 0.001 ? "under 1 ms" : String.format(Locale.ROOT, "%.3f s", seconds))
                + (report.signal() == null || !report.deadlock().isEmpty() ? " before the end" : " before the crash");
    }

    public void print() {
        printCause();
        printFailure(THREAD_FRAMES);
        printRequest();
        printShares("Where the time goes", report.profile());
        printShares("Where the memory went", report.memoryGrowth());
        if (report.lastInputOfThread() != null) {
            printEvents("Last input of the crashing thread", List.of(report.lastInputOfThread()));
        }
        printThreads();
        StackText.ofTasks(report.tasks(), KINDS_OF_TASK, THREAD_FRAMES).forEach(Terminal::print);
        printEvents(
                "Last inputs on each connection, from "
                        + (report.mode().equals(Manifest.Stretch.OBSERVED)
                                ? seconds(report.recentFromNs())
                                : "event " + report.recentFromEvent())
                        + " on",
                report.lastInputs());
        printEvents("Last output", report.lastOutput());
        printEvents("Last failed calls", report.lastFailures());
    }

    /** What happened, the culprit and the trail. */
    public void printCause() {
        report.warnings().forEach(Terminal::warn);
        Terminal.print(report.summary());
        if (!noteOnInference(report).isEmpty()) {
            Terminal.print(noteOnInference(report).strip());
        }
        Report.Culprit culprit = report.culprit();
        heading(
                culprit == null
                        ? "No culprit was found."
                        : (culprit.inferred() ? "Culprit (inferred): " : "Culprit: ") + culprit.location());
        if (culprit != null) {
            sources.line(report.trail().get(culprit.link()).at()).ifPresent(text -> Terminal.print("  | " + text));
            Terminal.print("  " + culprit.reason());
            Terminal.print("  Thread " + culprit.tid() + ofProcess(culprit.pid())
                    + (culprit.event() == DecodedEvent.NO_NUMBER ? "" : ", " + before(culprit.secondsBefore()))
                    + ". To open gdb at the "
                    + (culprit.event() == DecodedEvent.NO_NUMBER
                            ? "next checkpoint:"
                            : ThrowMoment.parse(culprit.moment()).isPresent() ? "throw:" : "next event:"));
            Terminal.print("  " + gdb.prefix(culprit.pid()) + culprit.moment());
        }
        // The failure's own section has the same stack, with its values.
        int links = isOnlyThrow() ? 0 : report.trail().size();
        if (links > 0) {
            heading("The trail, backwards");
        }
        for (int index = 0; index < links; index++) {
            printLink(index + 1, report.trail().get(index), culprit != null && culprit.link() == index);
        }
        if (report.trailEnd() != null) {
            Terminal.print("  " + report.trailEnd());
        }
    }

    private boolean isOnlyThrow() {
        return report.failure() != null
                && report.trail().stream().allMatch(link -> link.kind().equals("throw"));
    }

    /** The exception or panic, if there is one, with so many of its frames. */
    public void printFailure(int frames) {
        if (report.failure() != null) {
            heading(
                    report.failureNote() == null
                            ? "The failure, at its throw"
                            : "The failure. " + report.failureNote());
            StackText.of(report.failure(), frames).forEach(Terminal::print);
        }
    }

    private void printLink(int number, TrailLink link, boolean isCulprit) {
        String indent = "      ";
        Terminal.print(String.format(
                Locale.ROOT,
                "  %2d. %s%s%s",
                number,
                link.inferred() ? "Inferred: " : "",
                link.text(),
                isCulprit ? "  <-- culprit" : ""));
        if (link.call() != null) {
            Terminal.print(indent + link.call().text());
        }
        Terminal.print(indent + whereAndWhen(link) + (link.instruction() == null ? "" : ": " + link.instruction()));
        int own = link.at() == null ? 0 : link.stack().indexOf(link.at());
        for (int depth = 0; depth < Math.min(link.stack().size(), own + LINK_FRAMES); depth++) {
            Terminal.print(indent + "  " + link.stack().get(depth).describe());
            if (depth == own) {
                sources.line(link.at()).ifPresent(text -> Terminal.print(indent + "    | " + text));
            }
        }
    }

    /** An observed instruction has no time of its own, and a checkpoint no thread. */
    private String whereAndWhen(TrailLink link) {
        boolean isNumbered = link.event() != DecodedEvent.NO_NUMBER;
        if (link.kind().equals("checkpoint")) {
            return before(link.secondsBefore()) + "; in gdb: "
                    + (link.pid() == report.pid() ? "" : "--pid " + link.pid() + " ") + "--at " + link.moment();
        }
        boolean hasTime =
                !link.kind().equals("crash") && (isNumbered || link.kind().equals("input"));
        return "thread " + link.tid() + ofProcess(link.pid()) + (isNumbered ? ", event " + link.event() : ", observed")
                + (hasTime ? ", " + before(link.secondsBefore()) : "");
    }

    private String ofProcess(int pid) {
        return pid == report.pid() ? "" : " of process " + pid;
    }

    private static String seconds(long timeNs) {
        return String.format(Locale.ROOT, "%.6f s", timeNs / 1e9);
    }

    public void printRequest() {
        Request request = report.request();
        if (request != null) {
            heading("Request, inferred from the latest input of thread " + request.tid() + " on a connection");
            Terminal.print("  " + request.summary());
            Terminal.print("  " + (request.protocol().equals("unknown") ? "" : request.protocol() + ", ")
                    + (request.tls() ? "through TLS, " : "")
                    + (request.peer() == null ? "" : "from " + request.peer() + ", ")
                    + "on descriptor " + request.fd() + ", at " + seconds(request.timeNs())
                    + (request.event() == DecodedEvent.NO_NUMBER ? "" : ", event " + request.event()));
            request.headers().forEach(header -> Terminal.print("    " + header));
            Stream.ofNullable(request.body()).forEach(body -> Terminal.print("  Body: " + body));
            Stream.ofNullable(request.traceparent()).forEach(trace -> Terminal.print("  traceparent: " + trace));
            if (!request.pipelined().isEmpty()) {
                Terminal.print("  It may also have been one of these, which came with it:");
                request.pipelined().forEach(other -> Terminal.print("    " + other));
            }
        }
    }

    private static void printShares(String title, @Nullable SampledStacks sampled) {
        if (sampled != null) {
            heading(title + ". " + sampled.summary());
            for (SampledStacks.Share share : sampled.stacks()) {
                Terminal.print("  " + Math.round(100 * share.share()) + "%"
                        + (share.bytes() == null ? "" : ", " + Units.formatBytes(share.bytes())) + ", thread "
                        + share.tid());
                StackText.of(share.stack(), THREAD_FRAMES).forEach(line -> Terminal.print("  " + line));
            }
        }
    }

    private void printThreads() {
        if (report.threadsNote() != null) {
            heading(report.threadsNote());
        }
        for (Report.ThreadState thread : report.threads()) {
            heading("Thread " + thread.tid() + (thread.name().isEmpty() ? "" : " (" + thread.name() + ")")
                    + (!thread.crashed() ? "" : isOnlyThrow() ? ", which threw" : ", which got the signal")
                    + (thread.waitsFor() == null ? "" : ", waits " + thread.waitsFor()));
            StackText.of(thread.stack(), THREAD_FRAMES).forEach(Terminal::print);
            if (!thread.lastCalls().isEmpty()) {
                Terminal.print("  Last calls:");
                thread.lastCalls().forEach(call -> Terminal.print("  " + call.line()));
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
