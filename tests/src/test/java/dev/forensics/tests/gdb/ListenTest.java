package dev.forensics.tests.gdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.debug.gdb.transport.GdbListener;
import dev.forensics.linux.abi.Signals;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code replay --listen}, with a gdb that somebody else starts. */
class ListenTest {
    @TempDir
    static Path directory;

    private static Path incident = Path.of("");

    @BeforeAll
    static void record() throws IOException {
        incident = Fixtures.record(directory, "fixtures/gdb_containers.cpp").incident();
    }

    private static String gdb(String commands) {
        return Native.run(
                        directory,
                        Stream.concat(Stream.of("gdb"), Replay.batch(commands).stream())
                                .toList())
                .output();
    }

    @Test
    void aPlainGdbGetsTheFilesOverLoopbackAndMayComeBack() throws IOException {
        try (Replay replay = new Replay(directory, incident, List.of("--listen", "localhost:0", "--at", "crash"))) {
            replay.awaitOutput("connect with");
            // By default gdb waits only two seconds for an answer.
            String connect = "set remotetimeout 300\ntarget remote "
                    + Pattern.compile("127\\.0\\.0\\.1:\\d+")
                            .matcher(replay.output())
                            .results()
                            .findFirst()
                            .orElseThrow()
                            .group();
            assertThat(
                            gdb(
                                    connect
                                            + "\nbreak inspect\nreverse-continue\nremote get /etc/passwd stolen\nremote get ../../../../../../etc/passwd stolen\ndisconnect"))
                    .containsSubsequence("Breakpoint 1, inspect", "No such file", "No such file")
                    .doesNotContain("the planted script ran");
            assertThat(gdb(connect + "\nbacktrace\nmonitor goto start"))
                    .containsSubsequence("#0  inspect", "in main", "flush register-cache");
            replay.finish(0);
        }
    }

    /** As VS Code does it. */
    @Test
    void theScriptBesideAPrivateSocketServesTheMachineInterface() throws IOException {
        try (Replay replay = new Replay(directory, incident, List.of("--listen", "ide.sock"))) {
            replay.awaitOutput("connect with");
            assertThat(Files.getPosixFilePermissions(directory.resolve("ide.sock")))
                    .isEqualTo(PosixFilePermissions.fromString("rw-------"));
            Files.writeString(directory.resolve("commands"), """
                    -interpreter-exec console "source ide.sock.gdb"
                    -break-insert inspect
                    -exec-continue
                    -data-evaluate-expression names
                    -gdb-exit
                    """);
            assertThat(Native.run(directory, "sh", "-c", "gdb -nx --interpreter=mi < commands")
                            .output())
                    .containsSubsequence("reason=\"breakpoint-hit\"", "^done,value=\"std::vector of length 2")
                    .doesNotContain("^error");
            replay.finish(0);
        }
        assertThat(directory).isDirectoryNotContaining("glob:**/ide.sock*");
    }

    @Test
    void ctrlCRemovesTheSocket() throws IOException {
        try (Replay replay = new Replay(directory, incident, List.of("--listen", "idle.sock"))) {
            replay.awaitOutput("connect with");
            replay.pressCtrlC();
            replay.finish(128 + Signals.SIGINT);
        }
        assertThat(directory).isDirectoryNotContaining("glob:**/idle.sock*");
    }

    /** Only parsed, so nothing is opened even if the guard fails. */
    @Test
    void refusesEveryOtherHost() {
        for (String address :
                List.of("0.0.0.0:1234", "[::]:1234", "192.0.2.1:1234", "127.0.0.1.invalid:1234", "*:1234")) {
            assertThatThrownBy(() -> GdbListener.parse(address)).hasMessageContaining("will not listen on");
        }
        assertThatThrownBy(() -> GdbListener.parse(":70000")).hasMessageContaining("no port 70000");
        assertThatThrownBy(() -> GdbListener.parse(incident.toString())).hasMessageContaining("exists");
        assertThat(GdbListener.parse("1234")).isEqualTo(new InetSocketAddress("127.0.0.1", 1234));
    }

    @Test
    void refusesOptionsThatDoNotFit() throws IOException {
        Map<String, String> refusals = Map.of(
                "--at crash",
                "add --gdb",
                "--gdb --json",
                "not for a debugger",
                "--gdb --at 999999",
                "no event 999999",
                "extra",
                "one argument too many");
        for (Map.Entry<String, String> refusal : refusals.entrySet()) {
            try (Replay replay =
                    new Replay(directory, incident, List.of(refusal.getKey().split(" ", -1)))) {
                assertThat(replay.finish(2).lines()).singleElement().asString().contains(refusal.getValue());
            }
        }
    }
}
