package dev.forensics.tests.language;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.JsonOutput;
import dev.forensics.cli.report.Reports;
import dev.forensics.debug.travel.Direction;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.Findings;
import dev.forensics.report.Report;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.scene.ProcessEvents;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.support.Recorded;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.cpu.Registers;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A program that was recorded to its end, and the ways to stop it and look at it in its language. */
public record LanguageRun(Path incident, int status, String stdout, String stderr) {
    private static final int MOST_STEPS = 300;

    /** {@code text} is what the thread is about to write. */
    private record Write(long event, String text) {}

    public static LanguageRun exact(Path directory, List<String> command, String... environment) throws IOException {
        return record(directory, Recorded.whole(), command, environment);
    }

    public static LanguageRun observed(Path directory, List<String> command, String... environment) throws IOException {
        return record(directory, Recorded.whole().mode(RecordingMode.OBSERVE), command, environment);
    }

    private static LanguageRun record(
            Path directory, RecordingOptions options, List<String> command, String... environment) throws IOException {
        try (Recorded recorded =
                new Recorded(directory, options.checkpointInterval(Duration.ofSeconds(1)), command, environment)) {
            int status = recorded.awaitEnd();
            recorded.seal();
            return new LanguageRun(recorded.incident(), status, recorded.stdout(), recorded.stderr());
        }
    }

    public Report report() {
        return investigate().report();
    }

    private Findings investigate() {
        return Reports.investigate(incident, 0, List.of(), Duration.ofMinutes(10));
    }

    /** The full report, which must have all of this data. The redacted one must have the same stack, and none of it. */
    public Report reportRedacting(String... data) throws IOException {
        Findings findings = investigate();
        assertThat(unescapedJson(findings.report())).contains(data);
        assertThat(unescapedJson(findings.redacted())).doesNotContain(data);
        assertThat(findings.redacted().failure().stack())
                .isNotEmpty()
                .map(StackFrame::function)
                .isEqualTo(findings.report().failure().stack().stream()
                        .map(StackFrame::function)
                        .toList());
        return findings.report();
    }

    private static String unescapedJson(Report report) throws IOException {
        return new ObjectMapper().readTree(JsonOutput.text(report)).toString();
    }

    /** It starts at the window's start, and has no gdb. */
    public void inspect(Consumer<Inspection> action) {
        try (IncidentFile file = IncidentFile.open(incident);
                Scratch scratch = Scratch.create("test");
                Inspection inspection = Inspection.open(file, 0, scratch.path())) {
            action.accept(inspection);
        }
    }

    /**
     * For a program that prints its own stack: stops at {@link LanguageSetup#MOMENTS} of its writes to stdout that begin
     * with the mark, chosen by the seed. The writer is the current thread.
     */
    public void atWrites(String mark, BiConsumer<Inspection, String> check) {
        List<Write> writes = writes();
        Collections.shuffle(writes, new Random(LanguageSetup.SEED));
        // The file only says which are likely to have the mark.
        writes.sort(Comparator.comparing(write -> !write.text.startsWith(mark)));
        inspect(inspection -> {
            for (int wanted = LanguageSetup.MOMENTS; wanted > 0; ) {
                assertThat(writes.size()).as("further writes of %s", mark).isGreaterThanOrEqualTo(wanted);
                List<Write> round = writes.subList(0, wanted);
                round.sort(Comparator.comparingLong(Write::event));
                for (Write write : round) {
                    inspection.timeline().seekEvent(write.event);
                    String text = textAt(inspection, write);
                    if (text.startsWith(mark)) {
                        check.accept(inspection, text);
                        wanted--;
                    }
                }
                round.clear();
            }
        });
    }

    /** Stops at any instruction: a seeded number of steps after each of the writes that {@link #atWrites} chooses. */
    public void atRandomMoments(String mark, Consumer<Inspection> check) {
        Random random = new Random(LanguageSetup.SEED);
        atWrites(mark, (inspection, text) -> {
            int tid = inspection.timeline().currentTid();
            for (int steps = 1 + random.nextInt(MOST_STEPS); steps > 0; steps--) {
                inspection.timeline().step(Direction.FORWARD, tid);
            }
            check.accept(inspection);
        });
    }

    /** Writes of several threads may reach the file in another order than their events have. */
    private static String textAt(Inspection inspection, Write write) {
        Registers call = inspection.currentThread().registers();
        return call.callNumber() == SyscallNumbers.WRITE
                ? new String(
                        inspection.timeline().read(call.callArgument(1), (int) call.callArgument(2)),
                        StandardCharsets.ISO_8859_1)
                : write.text;
    }

    private List<Write> writes() {
        List<Write> writes = new ArrayList<>();
        try (IncidentFile file = IncidentFile.open(incident)) {
            IncidentStreams recording = IncidentStreams.of(file);
            ProcessEvents.visit(recording, recording.manifest().chosenProcess(0).serial(), new ProcessEvents.Visitor() {
                private int written;

                @Override
                public void exact(EventCursor event, long number, int tid, long timeNs) {
                    if (event.tag() == EventTag.CALL && event.stream() == 1 && event.result() > 0) {
                        int start = written;
                        written += (int) event.result();
                        writes.add(new Write(number, stdout.substring(start, written)));
                    }
                }

                @Override
                public void observed(ObservedEvent event, long timeNs) {}
            });
        }
        return writes;
    }

    /** The frames of one language, as {@code function (file:line)} with the file's last part. */
    public static List<String> places(List<StackFrame> stack, String language) {
        return stack.stream()
                .filter(frame -> frame.inLanguage(language))
                .map(StackFrame::describe)
                .toList();
    }
}
