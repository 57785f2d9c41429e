package dev.forensics.tests.gdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.x86.cpu.CpuFeature;
import dev.forensics.x86.cpu.HostCpu;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What gdb shows of a program that only the incident has, and what it must not do for it. */
class GdbInspectionTest {
    @TempDir
    Path directory;

    @Test
    void showsLibrariesThreadLocalsAndVectorsAndKeepsNamesAsText() throws IOException {
        Path incident = Fixtures.record(
                        directory,
                        "fixtures/gdb_library.c",
                        "\033[2J<b>\n!touch planted\n",
                        Recorded.whole().trapsBeforeRewrite(1))
                .incident();
        String output = Replay.gdb(directory, incident, """
                set breakpoint pending on
                break set_number
                continue
                continue
                continue
                print library_number
                print errno
                thread 2
                print library_number
                thread 1
                print $xmm3.v4_int32
                print $st0
                print $ymm4.v8_int32[7]
                print $zmm5.v16_int32[15] + $zmm20.v16_int32[8] + $k3
                info threads
                info sharedlibrary
                info proc mappings
                disassemble close
                delete
                break main
                reverse-continue
                echo before dlopen:
                info sharedlibrary
                """);
        assertThat(output)
                .containsSubsequence(
                        "set_number (number=11)",
                        "set_number (number=22)",
                        "SIGILL",
                        "$1 = 11",
                        "$2 = 9",
                        "$3 = 22",
                        "$4 = {1, 2, 3, 4}",
                        "$5 = 2.5",
                        "\"\\x1b[2J<b>\\n!touch",
                        "shell_touch_planted",
                        "/libc.so.6",
                        "[vdso]",
                        "syscall");
        if (HostCpu.get().features().contains(CpuFeature.AVX2)) {
            assertThat(output).contains("$6 = 8");
        }
        if (HostCpu.get().features().contains(CpuFeature.AVX512F)) {
            assertThat(output).contains("$7 = " + (16 + 9 + 0xffff));
        }
        assertThat(output).doesNotContain("\033", "\nshell touch", "\n!touch").doesNotContainPattern("r-xp *\n");
        assertThat(output.substring(output.indexOf("before dlopen:")))
                .contains("libc.so.6")
                .doesNotContain("planted");
        assertThat(directory.resolve("planted")).doesNotExist();
    }

    @Test
    void usesThisMachinesPrintersAndNoScriptOfTheIncident() throws IOException {
        Path incident =
                Fixtures.record(directory, "fixtures/gdb_containers.cpp").incident();
        Path trusting = Files.writeString(directory.resolve("trusting.gdb"), "set auto-load safe-path /\n");
        List<String> arguments = new ArrayList<>(List.of("--at", "crash", "--gdb", "--", "-ix", trusting.toString()));
        arguments.addAll(Replay.batch("""
                frame function inspect
                print names
                show auto-load libthread-db
                python import os; print([name for _, _, names in os.walk(gdb.parameter("sysroot")) for name in names])
                """));
        try (Replay replay = new Replay(directory, incident, arguments)) {
            assertThat(replay.finish(0))
                    .contains(
                            "std::vector of length 2, capacity 2 = {\"ada\", \"grace\"}",
                            "libthread_db is off",
                            "'libc.so.6'")
                    .doesNotContain("the planted script ran", "program-gdb.py");
        }
    }

    @Test
    void watchesInACopyAndStopsWhereALoneThreadExits() throws IOException {
        Path incident =
                Fixtures.record(directory, "fixtures/gdb_short_thread.c").incident();
        String output = Replay.gdb(directory, incident, """
                break work
                continue
                watch total
                jump add_up
                delete
                reverse-stepi
                set scheduler-locking on
                continue
                print total
                print is_joined
                """);
        assertThat(output)
                .containsSubsequence(
                        "Old value = 0", "New value = 1", "No more reverse-execution history", "$1 = 3", "$2 = 0");
    }

    @Test
    void findsDebugFilesByBuildId() throws IOException {
        Path program = Files.copy(TestPrograms.build("fixtures/gdb_long_loop.c"), directory.resolve("stripped"));
        String id = Native.run(directory, "readelf", "--notes", program.toString())
                .output()
                .replaceFirst("(?s).*Build ID: (\\w+).*", "$1");
        Path debug = directory.resolve("debug \"files\"");
        Files.copy(
                program,
                Files.createDirectories(debug.resolve(".build-id/" + id.substring(0, 2)))
                        .resolve(id.substring(2) + ".debug"));
        assertThat(Native.run(directory, "strip", program.toString()).status()).isZero();
        try (Recorded recorded = new Recorded(directory, Recorded.whole(), List.of(program.toString()))) {
            recorded.awaitEnd();
            recorded.seal();
            Files.delete(program);
            assertThat(Replay.gdb(
                            directory,
                            recorded.incident(),
                            "info line note\ninfo line __libc_malloc",
                            "--at",
                            "crash",
                            "--debug-dir",
                            debug.toString()))
                    .contains("gdb_long_loop.c\" starts at", "malloc.c\" starts at");
        }
    }

    @Test
    void namesEverySignal() throws IOException {
        Path incident = Fixtures.record(directory, "fixtures/gdb_signals.c").incident();
        List<String> expected = IntStream.rangeClosed(1, Signals.SIGRTMAX)
                .filter(signal -> signal != Signals.SIGKILL
                        && signal != Signals.SIGSTOP
                        && (signal <= Signals.SIGSYS || signal >= Signals.SIGRTMIN))
                .mapToObj(signal -> signal == Signals.SIGSTKFLT
                        ? "?"
                        : signal >= Signals.SIGRTMIN ? "SIG" + signal : Signals.name(signal))
                .toList();
        String output =
                Replay.gdb(directory, incident, "handle all stop print\n" + "continue\n".repeat(expected.size()));
        assertThat(Pattern.compile("received signal (\\S+),")
                        .matcher(output)
                        .results()
                        .map(signal -> signal.group(1)))
                .containsExactlyElementsOf(expected);
    }
}
