package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.tests.cli.BashSession;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A daemon with {@code encrypt-to}, the stock {@code age}, and the commands' {@code --identity}. */
class EncryptionTest {
    /** The secret is in no argument. */
    static final String[] CRASH = {"/usr/bin/python3", "-IS", "-c", "{}['hun' + str(__name__ and 'ter2')]"};

    private static Workbench bench;
    private static BashSession shell;
    private static RunningDaemon daemon;
    private static JsonNode incident;
    private static String path;

    @BeforeAll
    static void crashTwice(@TempDir Path directory) throws Exception {
        bench = new Workbench(directory);
        shell = new BashSession(directory);
        String key = shell.run("age-keygen -o key && age-keygen -o other && age-keygen -y key")
                .succeeded()
                .out();
        daemon = new RunningDaemon(
                bench,
                List.of("env", "FORENSICS_JAVA_OPTS=-Xlog:class+load:file=classes"),
                "log: debug\ndefaults: {window: 2s, " + RunningDaemon.EXACT
                        + "}\nincidents:\n  max-per-signature: 1\n  encrypt-to: " + key);
        bench.run(join(daemon.launcher("shop"), CRASH));
        incident = daemon.awaitIncident("shop");
        path = incident.get("path").asText();
        bench.run(join(daemon.launcher("shop"), CRASH));
        until("the repeat", () -> daemon.incidents("shop").get(0).get("repeats").asInt() == 1);
    }

    @AfterAll
    static void stop() throws Exception {
        bench.close();
    }

    @Test
    void theStockAgeDecryptsItAndNothingOfItStaysInTheClear() throws Exception {
        assertThat(path).endsWith(incident.get("id").asText() + ".incident.age");
        assertThat(incident.get("bytes").asLong()).isEqualTo(Files.size(Path.of(path)));
        shell.run("age -d -i key -o plain.incident " + path).succeeded();
        RunningDaemon.replayFaithfully(bench.directory.resolve("plain.incident"));

        until("the ring is erased", () -> !Files.exists(daemon.data.resolve("rings/shop")));
        assertThat(shell.run("grep -rl hunter2 data").out()).isEmpty();
        assertThat(daemon.log()).doesNotContain("hunter2");
    }

    @Test
    void aDaemonWithoutUploadLoadsNoClient() {
        assertThat(bench.directory.resolve("classes"))
                .content()
                .contains("dev.forensics.daemon.incident.Uploader")
                .doesNotContain("software.amazon");
    }

    @Test
    void commandsTakeTheIdentity() throws Exception {
        assertThat(shell.run("forensics replay --socket control.sock --identity other --identity <(cat key) latest")
                        .succeeded()
                        .err())
                .contains("KeyError: 'hunter2'");
        shell.run("forensics info " + path).refusedWith(path + " is encrypted", "--identity");
        shell.run("FORENSICS_IDENTITY=other forensics info " + path).refusedWith("not encrypted to this identity");
        shell.run("head -c -70000 " + path + " >cut && forensics info --identity key cut")
                .refusedWith("cut is damaged");
    }

    @Test
    void aKilledCommandLeavesNothingDecrypted() throws Exception {
        Path socket = bench.directory.resolve("gdb.sock");
        try (BashSession.Running serving =
                shell.start("exec forensics replay --identity key --listen " + socket + " " + path)) {
            until("it listens", () -> Files.exists(socket) || !serving.process().isAlive());
            assertThat(shell.temporaryFiles()).isNotEmptyDirectory();
            assertThat(shell.run("find tmp -mindepth 1 -maxdepth 1 '(' -type f -o -perm /077 ')'")
                            .out())
                    .isEmpty();
            serving.process().destroyForcibly().waitFor();
            until("all is gone", () -> shell.temporaryFiles().toFile().list().length == 0);
        }
    }
}
