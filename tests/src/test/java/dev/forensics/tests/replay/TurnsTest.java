package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.debug.travel.Watchpoint;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The replay agents change threads and processes, and deliver signals, by themselves. */
class TurnsTest {
    private static final int TURNS = 20_000;
    private static final int SIGNALS = 2000;

    private static Path incident;
    private static String stdout;
    private static int pid;

    @BeforeAll
    static void record(@TempDir Path directory) throws IOException {
        List<String> command = List.of(TestPrograms.build("fixtures/relay.c").toString());
        try (Recorded run = new Recorded(directory, Recorded.whole().trapsBeforeRewrite(1), command)) {
            assertThat(run.awaitEnd()).isZero();
            pid = run.seal().processes().get(0).pid();
            incident = run.incident();
            stdout = run.stdout();
        }
    }

    /** Each stop of a replayed process makes this thread wait, unless it comes first. */
    private static long waitsOfThisThread() {
        return ProcFiles.statusNumber((int) Kernel.call(Kernel.Call.GETTID), "voluntary_ctxt_switches");
    }

    @Test
    void everyThreadKeepsItsOwnStateAndOutput() {
        assertThat(Replayed.of(incident).assertFaithful().stdout()).isEqualTo(stdout);
    }

    @Test
    void neitherATurnNorASignalStopsTheReplay() {
        try (IncidentFile file = IncidentFile.open(incident);
                Timeline timeline = Timeline.open(file, pid)) {
            timeline.seekEvent(timeline.firstEvent());
            long before = waitsOfThisThread();
            timeline.seekEvent(timeline.lastEvent());

            assertThat(timeline.lastEvent()).isGreaterThan(TURNS);
            // A handler returns by a call that is not rewritten, which is one stop. Its delivery would be a second.
            assertThat(waitsOfThisThread() - before).isBetween(1L, SIGNALS * 3L / 2);
        }
    }

    @Test
    void aWatchpointFindsItsWriterAmongTheTurnsBothWays() {
        long marked = Long.decode(stdout.lines().findFirst().orElseThrow());
        Traps traps = new Traps(Set.of(), List.of(new Watchpoint(marked, Long.BYTES)), signal -> false);
        try (IncidentFile file = IncidentFile.open(incident);
                Timeline timeline = Timeline.open(file, pid)) {
            timeline.seekEvent(TURNS / 2);
            assertThat(timeline.run(Direction.FORWARD, traps)).isInstanceOf(TravelStop.Watch.class);
            long event = timeline.event();
            int writer = timeline.currentTid();
            assertThat(writer).isNotEqualTo(pid).isEqualTo(timeline.readLong(marked));

            timeline.seekEnd();
            assertThat(timeline.run(Direction.BACKWARD, traps)).isInstanceOf(TravelStop.Watch.class);
            assertThat(timeline.readLong(marked)).isZero();
            assertThat(timeline.currentTid()).isEqualTo(writer);
            assertThat(timeline.event()).isEqualTo(event);
        }
    }
}
