package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.tests.cli.BashSession.Result;
import dev.forensics.trace.incident.IncidentFile;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplayTest {
    private static final String OUTPUT = "plain \033[31mred\n";

    @TempDir
    static Path directory;

    private static BashSession shell;

    @BeforeAll
    static void recordACrash() throws Exception {
        shell = new BashSession(directory);
        Files.writeString(directory.resolve("input"), OUTPUT);
        Result result = shell.run("ulimit -c 0; forensics record -o crash.incident --"
                + " sh -c 'read -r line; printf \"%s\\n\" \"$line\"; echo oops >&2; kill -SEGV $$' $'\\e[2J' <input");
        assertThat(result).isEqualTo(new Result(139, OUTPUT, "oops\n"));
    }

    @Test
    void replayExecutesTheProgramAndTouchesNothing() throws Exception {
        shell.compile("seeded");
        try (ServerSocketChannel listener = ServerSocketChannel.open()) {
            listener.bind(new InetSocketAddress("127.0.0.1", 0)).configureBlocking(false);
            String record = "forensics record -o seeded.incident -- ./seeded "
                    + listener.socket().getLocalPort();
            String recorded = shell.run(record + " | cksum").succeeded().out();
            assertThat(recorded).endsWith(" " + (100 << 20) + "\n");
            assertThat(Files.size(directory.resolve("seeded.incident"))).isLessThan(5 << 20);
            listener.accept().close();
            Files.delete(directory.resolve("seeded"));
            Files.delete(directory.resolve("side-effect"));

            // A process has only one tracer, so strace follows the JVM and lets go of the replay process at its exec.
            Files.writeString(
                    Files.createDirectories(directory.resolve("traced/bin")).resolve("java"),
                    "#!/bin/sh\nexec strace -f -b execve -o calls -e trace=%file,connect java \"$@\"\n");
            Result replayed =
                    shell.run("chmod +x traced/bin/java; JAVA_HOME=traced forensics replay seeded.incident | cksum");

            assertThat(replayed.succeeded().out()).isEqualTo(recorded);
            assertThat(listener.accept()).isNull();
        }
        assertThat(directory.resolve("side-effect")).doesNotExist();
        List<String> calls = Files.readAllLines(directory.resolve("calls"));
        assertThat(calls)
                .anyMatch(call -> call.contains("seeded.incident"))
                .noneMatch(call -> call.contains("AF_INET"));
        // JNA, its libffi and zstd unpack their own native code, and delete them again.
        assertThat(calls)
                .filteredOn(call -> call.contains("O_CREAT"))
                .allMatch(call -> call.matches(".*/(jna|ffi|libzstd-jni)[^/]*\".*"));
    }

    @Test
    void outputIsExactInAPipeAndHarmlessOnATerminal() throws Exception {
        Result piped = shell.run("forensics replay crash.incident").succeeded();
        assertThat(piped.out()).isEqualTo(OUTPUT);
        assertThat(piped.err()).startsWith("oops\nforensics: faithful replay").contains("SIGSEGV");

        Result shown = shell.run(
                        "script -qec 'forensics replay crash.incident; forensics info crash.incident' /dev/null")
                .succeeded();
        assertThat(shown.out()).contains("plain \\x1b[31mred", "\\x1b[2J").doesNotContain("\033");
    }

    @Test
    void replayJsonHasItsFields() throws Exception {
        JsonNode replay =
                shell.run("forensics replay crash.incident --json").succeeded().json();

        assertThat(BashSession.fields(replay))
                .containsExactly(
                        "verdict",
                        "events",
                        "checkpoints_verified",
                        "gaps",
                        "observed_stretches",
                        "from_start",
                        "end_replayed",
                        "recorded_seconds",
                        "exact_seconds",
                        "observed_seconds",
                        "replay_seconds",
                        "end",
                        "divergences");
        assertThat(replay.get("verdict").asText()).isEqualTo("faithful");
        assertThat(replay.get("events").asLong()).isPositive();
        assertThat(replay.get("exact_seconds").asDouble()).isPositive();
        assertThat(replay.get("observed_stretches").asInt()).isZero();
        assertThat(replay.get("end_replayed").asBoolean()).isTrue();
        assertThat(replay.get("end").toString())
                .matches("\\{\"kind\":\"signal\",\"signal\":\"SIGSEGV\",\"pc\":\"0x[0-9a-f]+\"}");
    }

    @Test
    void infoAndVerifyJsonHaveTheirFields() throws Exception {
        JsonNode info =
                shell.run("forensics info crash.incident --json").succeeded().json();
        assertThat(BashSession.fields(info))
                .containsExactly(
                        "service",
                        "trigger",
                        "pid",
                        "end",
                        "start_time",
                        "end_time",
                        "recorded_seconds",
                        "exact_seconds",
                        "observed_seconds",
                        "from_start",
                        "host",
                        "cpu_features",
                        "missing_cpu_features",
                        "bytes",
                        "format_version",
                        "processes",
                        "checkpoints",
                        "stretches",
                        "gaps",
                        "warnings");
        assertThat(BashSession.fields(info.at("/processes/0")))
                .containsExactly("pid", "parent_pid", "executable", "command", "end");
        assertThat(BashSession.fields(info.at("/checkpoints/0")))
                .containsExactly("number", "at_seconds", "reason", "pause_seconds", "processes", "observed");
        assertThat(BashSession.fields(info.at("/stretches/0")))
                .containsExactly("group", "mode", "at_seconds", "seconds", "pids", "reason", "lost_events");
        assertThat(info.at("/processes/0/command/3").asText()).isEqualTo("\033[2J");

        JsonNode verify =
                shell.run("forensics verify crash.incident --json").succeeded().json();
        assertThat(BashSession.fields(verify))
                .containsExactly("verdict", "format_version", "bytes", "chunks", "checkpoints", "mapped_files");
        assertThat(verify.get("verdict").asText()).isEqualTo("intact");
    }

    @Test
    void aChangedInputDivergesWithExitCodeOne() throws Exception {
        IncidentFile.rewrite(
                directory.resolve("crash.incident"), directory.resolve("forged.incident"), new IncidentFile.Editor() {
                    @Override
                    public void page(long space, long address, byte[] bytes) {
                        String text = new String(bytes, StandardCharsets.ISO_8859_1);
                        // The environment's size decides where a page ends, which may be within one of these.
                        String changed = text.replace("; echo o", "; echo n").replace("ps >&2", "qs >&2");
                        System.arraycopy(changed.getBytes(StandardCharsets.ISO_8859_1), 0, bytes, 0, bytes.length);
                    }
                });

        Result result = shell.run("forensics replay forged.incident --json");

        assertThat(result.status()).isEqualTo(1);
        assertThat(result.json().get("verdict").asText()).isEqualTo("diverged");
        assertThat(BashSession.fields(result.json().at("/divergences/0")))
                .containsExactly("pid", "tid", "event", "address", "detail");
        assertThat(result.err()).containsPattern("event \\d+, address 0x");
    }

    @Test
    void badInputGetsOneLine() throws Exception {
        byte[] whole = Files.readAllBytes(directory.resolve("crash.incident"));
        Files.write(directory.resolve("cut.incident"), Arrays.copyOf(whole, whole.length / 2));
        whole[whole.length / 2] ^= 1;
        Files.write(directory.resolve("flipped.incident"), whole);

        shell.run("forensics replay cut.incident").refusedWith("cut.incident", "truncated");
        shell.run("forensics verify flipped.incident").refusedWith("flipped.incident", "damaged");
        shell.run("forensics info /bin/sh").refusedWith("/bin/sh", "not a");
        shell.run("forensics replay missing.incident").refusedWith("no such file");
        shell.run("forensics replay latest").refusedWith("no daemon answers");
        shell.run("forensics replay crash.incident --pid 1").refusedWith("no process 1");
        shell.run("forensics replay crash.incident --from 99").refusedWith("no checkpoint 99");
        shell.run("forensics info crash.incident >/dev/full").refusedWith("no space left");
    }
}
