package dev.forensics.tests.gdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.RecordingMode;
import dev.forensics.tests.support.PhasedRun;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real gdb in windows that were partly observed: it jumps between their checkpoints, and claims nothing in between. */
class GdbObservedTest {
    private static final String JUMP = "jumped over observed time";

    @TempDir
    static Path directory;

    private static PhasedRun endsExact;
    private static PhasedRun endsObserved;

    @BeforeAll
    static void record() throws IOException {
        endsExact = PhasedRun.record(directory.resolve("exact"), RecordingMode.AUTO, "XC12(O3C4C5)X26!");
        endsObserved = PhasedRun.record(directory.resolve("observed"), RecordingMode.OBSERVE, "1C(2C3?");
    }

    /** What comes earlier may have been observed, on a slow machine. */
    private static String beforeFirstPhase() {
        List<Manifest.CheckpointInfo> all = endsExact.manifest().checkpoints();
        int resumed =
                all.stream().map(Manifest.CheckpointInfo::observed).toList().lastIndexOf(true) + 1;
        return "checkpoint:" + (resumed - 2);
    }

    @Test
    void runningForwardsLandsOnEachCheckpoint() throws IOException {
        String output = Replay.gdb(directory, endsExact.incident(), """
                break enter_phase
                continue
                continue
                continue
                continue
                print phase
                continue
                print phase
                continue
                print phase
                continue
                continue
                continue""", "--at", beforeFirstPhase());

        assertThat(output)
                .containsSubsequence(
                        "number@entry=1)",
                        "number@entry=2)",
                        "the exact stretch ends here",
                        JUMP,
                        "of an observed stretch",
                        "$1 = 3",
                        JUMP,
                        "of an observed stretch",
                        "$2 = 4",
                        JUMP,
                        "start of an exact stretch",
                        "$3 = 5",
                        "number@entry=2)",
                        "number@entry=6)",
                        "SIGSEGV");
        assertThat(output.split("Breakpoint 1, ", -1)).hasSize(5);
    }

    /** The value on both sides of the observed time is 2, which a stale old value would hide. */
    @Test
    void aWatchpointIsOnlyHitInExactStretches() throws IOException {
        String output = Replay.gdb(directory, endsExact.incident(), """
                watch phase
                reverse-continue
                reverse-continue
                reverse-continue
                reverse-continue
                print phase
                reverse-continue
                print phase
                reverse-continue
                print phase
                reverse-continue
                continue
                continue
                continue
                continue
                continue
                continue""", "--at", "crash");

        assertThat(output)
                .containsSubsequence(
                        "the exact stretch begins here",
                        JUMP,
                        "$1 = 4",
                        JUMP,
                        "$2 = 3",
                        JUMP,
                        "end of an exact stretch",
                        "$3 = 2");
        assertThat(Pattern.compile("Old value = (\\d)\\s+New value = (\\d)")
                        .matcher(output)
                        .results()
                        .map(hit -> hit.group(1) + ">" + hit.group(2)))
                .as(output)
                .containsExactly("6>2", "2>5", "2>1", "1>2", "5>2");
    }

    @Test
    void anObservedCrashCanBeReadButNotRun() throws IOException {
        String output = Replay.gdb(directory, endsObserved.incident(), """
                bt
                print $_siginfo._sifields._sigfault.si_addr
                info threads
                call enter_phase(9)
                print phase
                thread 2
                reverse-stepi
                print phase
                break *$pc
                reverse-next
                print phase
                delete
                continue
                print phase
                step
                monitor when
                continue
                monitor goto checkpoint:2
                print phase""", "--at", "crash");

        assertThat(output)
                .containsSubsequence(
                        "this is the crash, checkpoint 4",
                        "crash (address=0x18)",
                        "$1 = (void *) 0x18",
                        "spin (",
                        "spin (",
                        "not changed or run",
                        "$2 = 3",
                        JUMP,
                        "checkpoint 3 of",
                        "$3 = 2",
                        JUMP,
                        "checkpoint 2 of",
                        "$4 = 1",
                        JUMP,
                        "$5 = 2",
                        JUMP,
                        "this is the crash",
                        "at an observed checkpoint",
                        "No more reverse-execution history",
                        "checkpoint 2 of",
                        "$6 = 1")
                .doesNotContain("phase 9", "Breakpoint 1, ");
    }

    /** gdb steps, and compares the value itself at every stop. */
    @Test
    void aSoftwareWatchpointClaimsNothingEither() throws IOException {
        assertThat(Replay.gdb(
                        directory,
                        endsObserved.incident(),
                        "set can-use-hw-watchpoints 0\nwatch phase\ncontinue\nprint phase",
                        "--at",
                        "checkpoint:2"))
                .containsSubsequence(JUMP, "$1 = 2")
                .doesNotContain("Old value");
    }

    @Test
    void anEndWithoutACheckpointIsNotPassedOffAsShown() throws IOException {
        PhasedRun killed = PhasedRun.record(directory.resolve("killed"), RecordingMode.OBSERVE, "1C2k");
        assertThat(Replay.gdb(directory, killed.incident(), "print phase\ncontinue", "--at", "crash"))
                .containsSubsequence("not the end of the process", "$1 = 1", "not the end of the process")
                .doesNotContain("the crash");
    }
}
