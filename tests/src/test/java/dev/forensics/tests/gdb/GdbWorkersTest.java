package dev.forensics.tests.gdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.ParallelWorkers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** gdb moves through a recording of workers that ran side by side, and took turns only to touch shared memory. */
class GdbWorkersTest {
    private static final int TOUCHES = 4;
    private static final int STEPS = 5;

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    static Path directory;

    private static ParallelWorkers run;

    @BeforeAll
    static void record() throws IOException {
        run = ParallelWorkers.recordCrash(directory);
    }

    private static String gdb(String commands, Object pid, String moment) throws IOException {
        return Replay.gdb(directory, run.incident(), commands, "--pid", pid.toString(), "--at", moment);
    }

    @Test
    void aWatchpointLeadsBackToTheWriteOfAnotherWorker() throws IOException {
        String reader = gdb("watch -l shop->price\nreverse-continue", run.reader(), "crash");

        assertThat(reader)
                .containsSubsequence("Old value = (long * volatile) 0x4543495250444142", "New value", "<prices");
        Matcher advice = Pattern.compile("process (\\d+) wrote this.* --pid \\1 --at (\\d+), watch (0x\\w+)")
                .matcher(reader);
        assertThat(advice.find()).as(reader).isTrue();
        assertThat(advice.group(1)).isEqualTo(String.valueOf(run.writer()));
        assertThat(gdb("watch *(long *) " + advice.group(3) + "\nreverse-continue", advice.group(1), advice.group(2)))
                .containsSubsequence("spoil_price", "view->price = offer;");
    }

    /** Not every touch of shared memory ends a parallel run, so it takes several. */
    @Test
    void stepsCrossATouchOfSharedMemoryBothWays() throws IOException {
        String look = "echo <<\ninfo registers\necho >>\n";
        String round = "reverse-continue\ndisable\n" + look + ("stepi\n" + look).repeat(STEPS)
                + ("reverse-stepi\n" + look).repeat(STEPS) + "enable\n";

        String output = gdb("break *count_job\n" + round.repeat(TOUCHES), run.reader(), "crash");

        List<String> states = Pattern.compile("(?s)<<(rax.*?)>>")
                .matcher(output)
                .results()
                .map(state -> state.group(1))
                .toList();
        assertThat(states).as(output).hasSize(TOUCHES * (2 * STEPS + 1));
        for (int turn = STEPS; turn < states.size(); turn += 2 * STEPS + 1) {
            assertThat(states.subList(turn - STEPS, turn + 1)).doesNotHaveDuplicates();
            assertThat(states.get(turn - STEPS)).contains("<count_job>");
            assertThat(states.get(turn)).doesNotContain("<count_job");
            for (int step = 1; step <= STEPS; step++) {
                assertThat(states.get(turn + step)).isEqualTo(states.get(turn - step));
            }
        }
    }
}
