package dev.forensics.tests.gdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Debian's gdb moves through a race whose program has been deleted. */
class GdbTravelTest {
    private static final long SEED = 20261225;

    @TempDir
    static Path directory;

    private static Path incident = Path.of("");

    @BeforeAll
    static void record() throws IOException {
        incident = Fixtures.record(directory, "fixtures/gdb_race.c").incident();
    }

    private static String gdb(String commands, String... options) throws IOException {
        return Replay.gdb(directory, incident, commands, options);
    }

    @Test
    void followsACorruptedFieldBackToItsWriter() throws IOException {
        String output = gdb("""
                handle SIGUSR1 nostop noprint
                continue
                print $_siginfo._sifields._sigfault.si_addr
                monitor when
                watch -l account.balance
                reverse-continue
                monitor when
                reverse-finish
                info args
                info locals
                delete
                watch -l request[0]
                reverse-continue
                backtrace
                delete
                rwatch -l request[1]
                continue
                continue
                backtrace
                """);
        assertThat(output)
                .containsSubsequence(
                        "received signal SIGSEGV",
                        "return (int)*account.balance;",
                        "$1 = (void *) 0x2a",
                        "Thread 2 ",
                        "hit Hardware watchpoint 1",
                        "Old value = (long *) 0x2a",
                        "target->balance = balance;",
                        "store(&account, (long *)reason);",
                        "ticket = 21",
                        "reason = 42",
                        "Old value = 50 '2'",
                        "read",
                        "in serve (",
                        "hit Hardware read watchpoint 3",
                        "Value = 49 '1'",
                        "strto");
        List<Double> seconds = Pattern.compile(" at ([\\d.]+)s of ")
                .matcher(output)
                .results()
                .map(time -> Double.valueOf(time.group(1)))
                .toList();
        assertThat(seconds.get(0) - seconds.get(1))
                .as("the program's two sleeps lie between")
                .isGreaterThan(1);
    }

    @Test
    void stepsForwardsAndBackRestoreEveryRegister() throws IOException {
        Random random = new Random(SEED);
        StringBuilder commands = new StringBuilder();
        int rounds = 4;
        for (int round = 0; round < rounds; round++) {
            commands.append("""
                    monitor goto %d
                    stepi
                    echo <<
                    info all-registers
                    output $fs_base
                    monitor when
                    echo >>
                    stepi %d
                    echo <<
                    info all-registers
                    output $fs_base
                    monitor when
                    echo >>
                    reverse-stepi %2$d
                    echo <<
                    info all-registers
                    output $fs_base
                    monitor when
                    echo >>
                    """.formatted(200 + random.nextInt(2000), 1 + random.nextInt(150)));
        }
        List<String> dumps = Pattern.compile("(?s)<<(rax.*?)>>")
                .matcher(gdb(commands.toString()))
                .results()
                .map(dump -> dump.group(1))
                .toList();
        assertThat(dumps).hasSize(3 * rounds);
        for (int first = 0; first < dumps.size(); first += 3) {
            assertThat(dumps.get(first))
                    .contains("eflags", "st7", "mxcsr")
                    .isEqualTo(dumps.get(first + 2))
                    .isNotEqualTo(dumps.get(first + 1));
        }
    }

    @Test
    void movesByLinesAndFunctionsBothWays() throws IOException {
        assertThat(gdb("""
                break close_account
                continue
                next
                step
                finish
                next
                reverse-next
                reverse-step
                reverse-finish
                reverse-next
                reverse-next
                delete
                break store if $_any_caller_is("serve") && balance == &balances[0]
                reverse-continue
                up
                print round
                reverse-continue
                up
                print round
                continue
                up
                print round
                """))
                .containsSubsequence(
                        "long reason = ticket * 2L;",
                        "store(&account, (long *)reason);",
                        "target->balance = balance;",
                        "account.visits++;",
                        "\t}",
                        "account.visits++;",
                        "store (target=",
                        "store(&account, (long *)reason);",
                        "long reason = ticket * 2L;",
                        "$1 = 2998",
                        "$2 = 2996",
                        "$3 = 2998");
    }

    @Test
    void crossesSignalsAndCheckpointsToBothEnds() throws IOException {
        assertThat(gdb("""
                continue
                break on_alarm
                reverse-continue
                backtrace
                reverse-continue
                step
                delete
                handle SIGUSR1 nostop noprint
                reverse-continue
                monitor when
                break *$pc
                reverse-stepi
                reverse-continue
                stepi
                reverse-continue
                delete
                continue
                """, "--at", "crash"))
                .containsSubsequence(
                        "return (int)*account.balance;",
                        "No more reverse-execution history",
                        "Breakpoint 1, on_alarm",
                        "<signal handler called>",
                        "received signal SIGUSR1",
                        "on_alarm (",
                        "No more reverse-execution history",
                        "before event 1 ",
                        "No more reverse-execution history",
                        "No more reverse-execution history",
                        "Breakpoint 2,",
                        "received signal SIGSEGV");
    }

    /** gdb steps off a breakpoint with the other threads held, but in the recording they ran during that call. */
    @Test
    void missesNoThreadWhileSteppingOffABlockingCall() throws IOException {
        assertThat(gdb("""
                tbreak send_request
                continue
                python while "syscall" not in gdb.execute("x/i $pc", to_string=True): gdb.execute("stepi", to_string=True)
                break *$pc
                break close_account
                continue
                """)).containsSubsequence("Breakpoint 2 at", "hit Breakpoint 3, close_account");
    }

    /** The protocol's backward step names no thread, and listing the threads selects the last. */
    @Test
    void stepsTheSelectedThreadBack() throws IOException {
        assertThat(gdb("""
                continue
                set $before = $pc
                info threads
                reverse-stepi
                print $before - $pc
                print $_thread
                """)).contains("$1 = 2\n", "$2 = 1\n").doesNotContain("SIGTRAP");
    }

    @Test
    void callsAndWritesLeaveTheRecordingAlone() throws IOException {
        byte[] before = Files.readAllBytes(incident);
        assertThat(gdb("""
                break close_account
                continue
                print add_up(40, "ab")
                print calls_made
                print add_up(1, 0)
                set var ticket = 5
                set var $rbx = 77
                print ticket + $rbx
                next
                print reason
                print calls_made
                break store if add_up(0, "") == 0
                continue
                print own_number
                output knows_time_and_thread()
                thread 1
                print own_number
                delete
                handle SIGUSR1 nostop noprint
                continue
                print account.balance
                """))
                .containsSubsequence(
                        "$1 = 42",
                        "$2 = 1",
                        "SIGSEGV",
                        "$3 = 82",
                        "$4 = 42",
                        "$5 = 0",
                        "hit Breakpoint 2, store",
                        "$6 = 8\ntrue",
                        "$7 = 7",
                        "SIGSEGV",
                        "$8 = (long *) 0x2a");
        assertThat(incident).hasBinaryContent(before);
    }

    @Test
    void explainsWhatItCannotDo() throws IOException {
        assertThat(gdb("""
                monitor goto 999999
                monitor goto 1h
                monitor goto soon
                monitor fly
                monitor help
                watch -l *(char (*)[64])&account
                reverse-continue
                delete
                monitor goto 100
                """, "--at", "1s"))
                .containsSubsequence(
                        "there is no event 999999",
                        "past the end of the window",
                        "is no moment",
                        "no such monitor command",
                        "monitor goto MOMENT",
                        "Could not insert hardware watchpoint",
                        "before event 100 ");
    }

    @Test
    void ctrlCStopsACallThatNeverReturns() throws IOException {
        try (Replay replay = Replay.withGdb(directory, incident, """
                call spin()
                print calls_made > 0
                reverse-stepi
                print calls_made
                """, "--at", "crash")) {
            replay.awaitOutput("spinning\\x1b[2J");
            replay.pressCtrlC();
            assertThat(replay.finish(0))
                    .containsSubsequence("received signal SIGINT", "$2 = 0")
                    .doesNotContain("\033");
        }
    }

    @Test
    void ctrlCStopsASearchInAForkedChild(@TempDir Path own) throws IOException {
        Fixtures.Run run = Fixtures.record(own, "fixtures/gdb_long_loop.c");
        try (Replay replay = Replay.withGdb(
                own,
                run.incident(),
                """
                dprintf note,"round %ld\\n", value
                continue
                delete
                continue
                print *shared
                """,
                "--pid",
                run.stdout().replace("child", "").trim())) {
            replay.awaitOutput("round 20\n");
            replay.pressCtrlC();
            assertThat(replay.finish(0)).containsSubsequence("SIGSEGV", "$1 = 20000000");
        }
    }

    @Test
    void aTerminatedReplayTakesGdbWithIt() throws IOException {
        try (Replay replay = Replay.withGdb(directory, incident, "call spin()", "--at", "crash")) {
            replay.awaitOutput("spinning");
            replay.terminate();
            replay.finish(128 + Signals.SIGTERM);
        }
    }
}
