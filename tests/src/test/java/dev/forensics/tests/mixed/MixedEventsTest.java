package dev.forensics.tests.mixed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.EventFilter;
import dev.forensics.debug.events.EventQuery;
import dev.forensics.debug.events.EventWalk;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.tests.support.PhasedRun;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.observed.ObservedChunk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Exact and observed events come in one order, with the same words for the same calls. */
class MixedEventsTest {
    private static final long END = Long.MAX_VALUE;
    private static final Set<String> EXCHANGE =
            Set.of("writev", "recvmsg", "sendmsg", "readv", "sendmmsg", "recvmmsg", "write", "read");

    @TempDir
    static Path directory;

    private static PhasedRun mixed;
    private static List<DecodedEvent> all;

    @BeforeAll
    static void record() throws IOException {
        mixed = PhasedRun.record(directory.resolve("mixed"), RecordingMode.AUTO, "X1ce(O2efC3leC4e)X5e(O6e!");
        all = walk(mixed.incident(), Set.of(), Set.of(), 0, END, 64);
    }

    private static List<DecodedEvent> walk(
            Path incident, Set<Integer> pids, Set<String> names, long sinceNs, long untilNs, int bytes) {
        return walk(
                incident,
                manifest -> new EventQuery(
                        manifest, pids, Set.of(), names, Set.of(), sinceNs, untilNs, false, false, () -> false),
                bytes);
    }

    private static List<DecodedEvent> walk(Path incident, Function<Manifest, EventQuery> query, int bytes) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            IncidentStreams recording = IncidentStreams.of(file);
            List<DecodedEvent> events = new ArrayList<>();
            assertThat(EventWalk.walk(recording, query.apply(recording.manifest()), bytes, events::add))
                    .isEmpty();
            return events;
        }
    }

    private static DecodedEvent phase(int number) {
        return all.stream()
                .filter(event -> event.text().contains("\"phase " + number))
                .findFirst()
                .orElseThrow();
    }

    private static List<DecodedEvent> exchangeOf(int phase) {
        return all.stream()
                .skip(all.indexOf(phase(phase)))
                .filter(event -> EXCHANGE.contains(event.name()) && event.text().contains("/price"))
                .limit(EXCHANGE.size())
                .toList();
    }

    @Test
    void bothKindsAreInOneOrderOfTime() {
        assertThat(all).isSortedAccordingTo(Comparator.comparingLong(DecodedEvent::timeNs));
        assertThat(all.stream()
                        .filter(event -> event.text().contains("\"phase "))
                        .map(event -> event.data().charAt(7) + (event.observed() ? "o" : "x")))
                .containsExactly("1x", "2o", "3o", "4o", "5x", "6o");
        assertThat(all)
                .allMatch(event -> event.observed() == (event.event() == DecodedEvent.NO_NUMBER))
                .noneMatch(event -> event.lost() != null);
        assertThat(phase(2).line()).matches(" +\\d+\\.\\d{6}  \\d+/\\d+  observed write\\(1<.*/stdout>, .*");
        assertThat(all)
                .extracting(DecodedEvent::text)
                .anyMatch(text -> text.matches("--- SIGSEGV at pc 0x\\w+, address 0x18, fatal ---"))
                .endsWith("+++ killed by SIGSEGV +++");
    }

    @Test
    void theSameCallsReadTheSame() {
        List<String> exact = exchangeOf(1).stream().map(DecodedEvent::text).toList();
        assertThat(exact).hasSameSizeAs(EXCHANGE).allMatch(text -> text.contains("\"GET /price\","));
        // No checkpoint lies between the two, so the names can only have come from the replay.
        assertThat(exchangeOf(2))
                .allMatch(DecodedEvent::observed)
                .extracting(DecodedEvent::text)
                .isEqualTo(exact);
        for (int phase = 1; phase <= 6; phase++) {
            assertThat(exchangeOf(phase).get(1).peer()).contains("127.0.0.1:" + mixed.shown("peer"));
        }
    }

    @Test
    void aChildWithNoCheckpointHasItsParentsDescriptors() {
        int child = mixed.shown("child");
        assertThat(mixed.manifest().checkpoints())
                .flatMap(Manifest.CheckpointInfo::processes)
                .noneMatch(process -> process.pid() == child);
        List<DecodedEvent> own = walk(mixed.incident(), Set.of(child), Set.of(), 0, END, 64);
        assertThat(own)
                .isEqualTo(all.stream().filter(event -> event.pid() == child).toList());
        assertThat(own)
                .extracting(DecodedEvent::text)
                .anyMatch(text -> text.matches("write\\(\\d+<tcp .* <- 127.0.0.1:" + mixed.shown("peer")
                        + ">, \"from the child\", 14\\) = 14"))
                .endsWith("+++ exited with 0 +++");
    }

    @Test
    void dataThatWasNotKeptIsMarked() {
        assertThat(walk(mixed.incident(), Set.of(), Set.of("read", "write"), 0, END, 1 << 20))
                .filteredOn(event -> event.cut() && "pipe".equals(event.fdName()))
                .extracting(event -> event.text().replaceFirst("\\d+<pipe>, \"x+", ""))
                .containsExactly(
                        "write(\"..., 10000) = 10000 [data cut: 512 of 10000 bytes were kept]",
                        "read(\"..., 10000) = 10000 [data cut: 4096 of 10000 bytes were kept]");
        assertThat(all)
                .filteredOn(event -> event.cut() && "pipe".equals(event.fdName()))
                .hasSize(2)
                .noneMatch(event -> event.text().contains("kept"));
    }

    @Test
    void filtersShowWhatTheyWouldSiftOut() {
        for (int first = 1; first <= 5; first++) {
            long sinceNs = exchangeOf(first).get(1).timeNs();
            long untilNs = exchangeOf(first + 1).get(1).timeNs();
            assertThat(walk(mixed.incident(), Set.of(), Set.of(), sinceNs, untilNs, 64))
                    .isEqualTo(all.stream()
                            .filter(event -> event.timeNs() >= sinceNs && event.timeNs() <= untilNs)
                            .toList());
        }
        int thread = phase(1).tid();
        Integer socket = exchangeOf(1).get(1).fd();
        assertThat(walk(
                        mixed.incident(),
                        manifest -> new EventQuery(
                                manifest,
                                Set.of(),
                                Set.of(thread),
                                Set.of("recvmsg", "write"),
                                Set.of(socket),
                                0,
                                END,
                                false,
                                false,
                                () -> false),
                        64))
                .isEqualTo(IntStream.rangeClosed(1, 6)
                        .mapToObj(phase -> exchangeOf(phase).get(1))
                        .toList());
        assertThat(walk(
                        mixed.incident(),
                        manifest -> new EventQuery(
                                manifest, Set.of(), Set.of(), Set.of(), Set.of(), 0, END, true, false, () -> false),
                        64))
                .isEqualTo(all.stream().filter(event -> event.error() != null).toList())
                .anyMatch(event -> event.observed() && event.text().startsWith("openat(AT_FDCWD, \"missing\""));
    }

    @Test
    void observedEventsAloneComeWithTheirRecords() {
        List<DecodedEvent> decoded = new ArrayList<>();
        try (IncidentFile file = IncidentFile.open(mixed.incident())) {
            EventWalk.observed(
                    IncidentStreams.of(file), phase(1).pid(), new EventFilter.Period(0, END), 64, (record, event) -> {
                        assertThat(record.origin().timeNs() - mixed.manifest().startNs())
                                .isEqualTo(event.timeNs());
                        decoded.add(event);
                    });
        }
        assertThat(decoded)
                .isEqualTo(all.stream()
                        .filter(event -> event.observed()
                                && event.pid() == phase(1).pid()
                                && !event.kind().equals("note"))
                        .toList());
    }

    @Test
    void lostEventsAreMarkedWhateverTheFilter() {
        Path holed = directory.resolve("holed.incident");
        IncidentFile.rewrite(mixed.incident(), holed, new IncidentFile.Editor() {
            @Override
            public byte[] chunk(ChunkRef chunk, byte[] payload) {
                return chunk.kind() == ChunkKind.OBSERVED ? withoutRecords(payload, "x".repeat(100)) : payload;
            }
        });

        assertThat(walk(holed, Set.of(), Set.of("mkdir"), 0, END, 64))
                .extracting(DecodedEvent::text)
                .containsExactly("+++ lost 2 of this thread's events +++");
        // The lost calls might have replaced the connection, so only the next checkpoint can name it again.
        assertThat(walk(holed, Set.of(), Set.of("recvmsg"), 0, END, 64))
                .filteredOn(event -> event.lost() == null)
                .extracting(event -> event.peer().isPresent())
                .containsExactly(true, true, false, true, true, true);
    }

    /** Gives those that hold a text a kind that no reader knows. */
    private static byte[] withoutRecords(byte[] payload, String text) {
        ByteBuffer in = ByteBuffer.wrap(payload).order(ByteOrder.LITTLE_ENDIAN);
        for (int at = 0; at < payload.length; ) {
            int end = at + ObservedChunk.RUN_HEADER_BYTES + in.getInt(at + Long.BYTES);
            for (at += ObservedChunk.RUN_HEADER_BYTES; at < end; at += in.getChar(at)) {
                if (new String(payload, at, in.getChar(at), StandardCharsets.ISO_8859_1).contains(text)) {
                    payload[at + Character.BYTES] = 0;
                }
            }
        }
        return payload;
    }

    /** More are alive at once than are replayed at once. */
    @Test
    void manyExactGroupsAreMergedByTime() throws IOException {
        Path incident = PhasedRun.record(directory.resolve("crowd"), RecordingMode.EXACT, "m")
                .incident();
        List<DecodedEvent> events = walk(incident, Set.of(), Set.of(), 0, END, 64);

        assertThat(events).isSortedAccordingTo(Comparator.comparingLong(DecodedEvent::timeNs));
        Map<Integer, List<DecodedEvent>> byProcess =
                events.stream().collect(Collectors.groupingBy(DecodedEvent::pid, TreeMap::new, Collectors.toList()));
        assertThat(byProcess).hasSize(13);
        int last = Collections.max(byProcess.keySet());
        assertThat(byProcess.get(last)).isEqualTo(walk(incident, Set.of(last), Set.of(), 0, END, 64));
        assertThat(events.stream()
                        .filter(event ->
                                event.name().equals("write") && event.data().matches("\"\\d\""))
                        .map(DecodedEvent::data))
                .hasSize(60)
                .isSorted();
    }
}
