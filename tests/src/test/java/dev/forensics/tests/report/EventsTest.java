package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.EventQuery;
import dev.forensics.debug.events.EventWalk;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A filter lets the replay skip events, processes and whole stretches. It must still show just what it would sift out. */
class EventsTest {
    private static final long END = Long.MAX_VALUE;

    @TempDir
    static Path directory;

    private static Path incident;
    private static List<DecodedEvent> all;

    @BeforeAll
    static void record() throws IOException {
        Path program = Cases.build("many_events.c", directory.resolve("program"), "-O1");
        incident = Cases.record(directory, List.of(program.toString()), "MIDPOINT=1");
        all = walk(Set.of(), Set.of(), Set.of(), Set.of(), 0, END, false);
    }

    private static List<DecodedEvent> walk(
            Set<Integer> pids,
            Set<Integer> tids,
            Set<String> names,
            Set<Integer> descriptors,
            long sinceNs,
            long untilNs,
            boolean onlyFailed) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            IncidentStreams recording = IncidentStreams.of(file);
            List<DecodedEvent> events = new ArrayList<>();
            EventQuery query = new EventQuery(
                    recording.manifest(),
                    pids,
                    tids,
                    names,
                    descriptors,
                    sinceNs,
                    untilNs,
                    onlyFailed,
                    false,
                    () -> false);
            assertThat(EventWalk.walk(recording, query, 64, events::add)).isEmpty();
            return events;
        }
    }

    private static DecodedEvent containing(String text) {
        return all.stream()
                .filter(event -> event.text().contains(text))
                .findFirst()
                .orElseThrow();
    }

    private static void assertSifts(List<DecodedEvent> filtered, Predicate<DecodedEvent> wanted) {
        assertThat(filtered)
                .isNotEmpty()
                .hasSizeLessThan(all.size())
                .extracting(event -> event.pid() + " " + event.event() + " " + event.name() + " " + event.data())
                .isEqualTo(all.stream()
                        .filter(wanted)
                        .map(event -> event.pid() + " " + event.event() + " " + event.name() + " " + event.data())
                        .toList());
    }

    @Test
    void callsAreDecodedWithNamesAndData() {
        assertThat(all)
                .extracting(DecodedEvent::text)
                .anyMatch(text -> text.matches(
                        "openat\\(AT_FDCWD, \"missing\", .*\\) = -1 ENOENT \\(No such file or directory\\)"))
                .anyMatch(text -> text.matches("pwrite64\\(\\d+<notes>, \"noted\", 5, 0\\) = 5"))
                .anyMatch(text -> text.matches("connect\\(\\d+<tcp>, \\{127.0.0.1:\\d+}, 16\\) = 0"))
                .anyMatch(text -> text.matches("writev\\(\\d+<tcp.* 127.0.0.1:\\d+>, \"two parts\", 2\\) = 9"))
                .anyMatch(text -> text.matches("read\\(\\d+<tcp 127.0.0.1:\\d+.*>, \"two parts\", 32\\) = 9"))
                .anyMatch(text -> text.matches("write\\(1<.*>, \"from the child\\\\n\", 15\\) = 15"))
                .anyMatch(text -> text.matches("write\\(1<.*>, \"after exec\\\\n\", 11\\) = 11"))
                .anyMatch(text -> text.startsWith("--- SIGUSR1 "))
                .anyMatch(text -> text.matches("\\+\\+\\+ thread \\d+ starts \\+\\+\\+"))
                .contains("+++ exited with 7 +++")
                .noneMatch(text -> text.matches("(clock_gettime|rdtsc|cpuid).*"));
    }

    @Test
    void byProcess() {
        int child = containing("from the child").pid();
        assertSifts(walk(Set.of(child), Set.of(), Set.of(), Set.of(), 0, END, false), event -> event.pid() == child);
    }

    @Test
    void byThread() {
        int thread = containing("writev(").tid();
        assertSifts(walk(Set.of(), Set.of(thread), Set.of(), Set.of(), 0, END, false), event -> event.tid() == thread);
    }

    @Test
    void byCall() {
        Set<String> names = Set.of("write", "SIGUSR1");
        assertSifts(walk(Set.of(), Set.of(), names, Set.of(), 0, END, false), event -> names.contains(event.name()));
        assertThat(walk(Set.of(), Set.of(), Set.of("clock_gettime"), Set.of(), 0, END, false))
                .isNotEmpty();
    }

    @Test
    void byDescriptor() {
        Integer socket = containing("writev(").fd();
        assertSifts(
                walk(Set.of(), Set.of(), Set.of(), Set.of(socket), 0, END, false), event -> socket.equals(event.fd()));
    }

    @Test
    void byTime() {
        long sinceNs = containing("writev(").timeNs();
        long untilNs = containing("after exec").timeNs();
        assertSifts(
                walk(Set.of(), Set.of(), Set.of(), Set.of(), sinceNs, untilNs, false),
                event -> event.timeNs() >= sinceNs && event.timeNs() <= untilNs);
    }

    @Test
    void byFailure() {
        assertSifts(walk(Set.of(), Set.of(), Set.of(), Set.of(), 0, END, true), event -> event.error() != null);
    }
}
