package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.cli.unit.DropIn;
import dev.forensics.cli.unit.EnabledUnits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The drop-ins, in a root directory of the test's own, as systemd's parser reads them. */
class EnableTest {
    private static final Path BUILT_LAUNCHER = BashSession.HOME.resolve("src/agent/target/native/forensics-launch");
    private static final String LAUNCHER = "/opt/the launcher/forensics-launch";
    private static final String VENDOR = "usr/lib/systemd/system/";
    private static final String ETC = "etc/systemd/system/";

    @TempDir
    Path directory;

    private Path root;
    private BashSession shell;
    private EnabledUnits units;

    @BeforeEach
    void makeRoot() throws Exception {
        root = Files.createDirectory(directory.resolve("root"));
        shell = new BashSession(directory);
        shell.run("for file in '%s' '%s' /bin/app; do install -D /bin/true \"root$file\"; done"
                        .formatted(LAUNCHER, BUILT_LAUNCHER))
                .succeeded();
        write(VENDOR + "sysinit.target", "[Unit]\n");
        units = new EnabledUnits(root, BashSession.HOME.resolve("bin/forensics"), Path.of(LAUNCHER));
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text);
    }

    private Path enable(String unit) {
        return units.enable(new DropIn(units.find(unit), null, null));
    }

    /** What systemd would start, with the launcher's part cut short. */
    private List<String> commands(String unit) throws Exception {
        // The manager looks there before /etc, but `verify` has a directory of its own in that place.
        String verify =
                "SYSTEMD_UNIT_PATH=/run/systemd/generator.early: systemd-analyze verify --root=root --man=no --generators=no '"
                        + unit + ".service'";
        assertThat(shell.run(verify).succeeded().err()).doesNotContain("forensics");
        return shell.run("SYSTEMD_LOG_LEVEL=debug " + verify + " 2>/dev/null")
                .out()
                .lines()
                .map(String::strip)
                .filter(line -> line.startsWith("Command Line: "))
                .map(line -> line.replaceFirst("Command Line: (.*forensics-launch\"? unit )?", "")
                        .replace("\\\\", "\\"))
                .toList();
    }

    private void reload() throws Exception {
        shell.run("early=$PWD/root/run/systemd/generator.early; rm -rf $early; mkdir -p $early;"
                        + " $PWD/root/etc/systemd/system-generators/forensics-drop-ins /none $early /none")
                .succeeded();
    }

    @Test
    void eachCommandKeepsItsWords() throws Exception {
        write(VENDOR + "job.service", """
                [Service]
                Type=oneshot
                ExecStart=/bin/app replaced
                """);
        write(ETC + "job.service.d/override.conf", """
                [Service]
                ExecStart=
                ExecStart=-/bin/app "two words" 'a ; b' \\; \\
                # a comment within
                    %n 100%% $WORDS ${ONE} $$ é ; "+/bin/app" second
                ExecStart=:@/bin/app other-name \\x41
                """);
        List<String> before = commands("job");
        Path file = enable("job");

        assertThat(before).hasSize(3);
        assertThat(commands("job"))
                .containsExactly(
                        "--unit job -- " + before.get(0),
                        "--unit job -- " + before.get(1),
                        "--unit job --with-argv0 -- /bin/app " + before.get(2));
        assertThat(file)
                .content()
                .contains("=\"-" + LAUNCHER, "=\"+" + LAUNCHER, "=\":" + LAUNCHER, "SyslogIdentifier=app\n");
    }

    @Test
    void aSandboxedUnitIsReachedByItsAlias() throws Exception {
        write(VENDOR + "db-server.service", """
                [Service]
                Type=notify
                ExecStart=/bin/app vendor
                User=nobody
                NoExecPaths=/
                SystemCallFilter=@system-service
                SystemCallFilter=~@privileged @resources
                RestrictAddressFamilies=AF_INET AF_UNIX
                """);
        write(ETC + "db-.service.d/10.conf", "[Service]\nExecStart=\nExecStart=/bin/app by-prefix\n");
        write(ETC + "db.service.d/20.conf", "[Service]\nExecStart=\nExecStart=/bin/app by-alias\n");
        Files.createSymbolicLink(root.resolve(ETC + "db.service"), Path.of("/" + VENDOR + "db-server.service"));

        assertThat(enable("db")).content().contains("ExecPaths=\"" + LAUNCHER + "\"\n");
        assertThat(commands("db-server")).containsExactly("--unit db-server -- /bin/app by-alias");
    }

    @Test
    void aTemplateLeavesEachInstanceItsOwnCommand() throws Exception {
        write(VENDOR + "web@.service", "[Service]\nType=forking\nExecStart=/bin/app %i\n");
        write(ETC + "web@odd.service.d/override.conf", "[Service]\nExecStart=\nExecStart=/bin/app special\n");
        enable("web@");

        assertThat(commands("web@a")).containsExactly("--unit web@a -- /bin/app a");
        assertThat(commands("web@odd")).containsExactly("--unit web@odd -- /bin/app special");
        assertThatThrownBy(() -> units.disable(units.find("web@a"))).hasMessageContaining("disable web@.service");

        write(ETC + "web@late.service", "[Service]\nExecStart=/bin/app added\n");
        reload();
        assertThat(commands("web@late")).containsExactly("--unit web@late -- /bin/app added");
        assertThat(commands("web@odd")).containsExactly("--unit web@odd -- /bin/app special");

        assertThat(units.disable(units.find("web@"))).isTrue();
        assertThat(shell.run("find root/etc -name '*forensics*'").out()).isEmpty();
    }

    @Test
    void aUnitThatChangesNeverRunsItsOldCommand() throws Exception {
        write(VENDOR + "api.service", "[Service]\nExecStart=/bin/app one\n");
        shell.run("forensics enable --root root --service shop api").succeeded();
        reload();
        assertThat(root.resolve("run/systemd/generator.early")).isEmptyDirectory();

        write(VENDOR + "api.service", "[Service]\nExecStart=/bin/app two\n");
        reload();
        assertThat(commands("api")).containsExactly("--service shop -- /bin/app two");

        write(VENDOR + "api.service", "[Service]\nExecStart=/bin/app three\nSystemCallFilter=~@network-io\n");
        reload();
        assertThat(commands("api")).containsExactly("/bin/app three");

        write(VENDOR + "api.service", "[Service]\nExecStart=/bin/app one\n");
        Files.delete(Path.of(root + BUILT_LAUNCHER.toString()));
        reload();
        assertThat(commands("api")).containsExactly("/bin/app one");

        shell.run("forensics disable --root root api").succeeded();
        assertThat(shell.run("find root/etc -type f").out()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "RootDirectory=/srv, another root",
        "AppArmorProfile=api, AppArmorProfile=",
        "InaccessiblePaths=-/opt, hides /opt",
        "TemporaryFileSystem=/run:ro, hides /run",
        "SystemCallFilter=@basic-io @file-system @process, forbids connect",
        "RestrictAddressFamilies=AF_INET, AF_UNIX",
        "ExecStart=, no ExecStart=",
        "ExecStart=/bin/app \"open, quote is not closed"
    })
    void aUnitThatTheLauncherWouldBreakIsLeftAlone(String setting, String reason) throws Exception {
        write(VENDOR + "api.service", "[Service]\nExecStart=/bin/app\n" + setting + "\n");
        assertThatThrownBy(() -> enable("api")).hasMessageContainingAll("cannot enable api.service", reason);
        assertThat(root.resolve("etc")).doesNotExist();
    }

    @Test
    void badNamesAreRefused() throws Exception {
        Files.createSymbolicLink(root.resolve(VENDOR + "off.service"), Path.of("/dev/null"));
        assertThatThrownBy(() -> enable("off")).hasMessageContaining("masked");
        assertThatThrownBy(() -> enable("../api")).hasMessageContaining("expected the name of a unit");
        assertThatThrownBy(() -> enable("api.socket")).hasMessageContaining("no service");
        shell.run("forensics enable --root root api").refusedWith("no such unit");
    }

    @Test
    void withNoDaemonTheLauncherStillBecomesTheCommand() throws Exception {
        String launch = "PATH=/none exec '" + BUILT_LAUNCHER + "' unit --unit api --socket none ";
        BashSession.Result result =
                shell.run("echo $$; " + launch + "--with-argv0 -- sh named -c 'echo $$ $0; exit 7'");
        List<String> lines = result.out().lines().toList();

        assertThat(result.status()).isEqualTo(7);
        assertThat(lines.get(1)).isEqualTo(lines.get(0) + " named");
        assertThat(result.err()).contains("running api unrecorded");
        assertThat(shell.run(launch + "-- /no/such/program").status()).isEqualTo(203);
    }
}
