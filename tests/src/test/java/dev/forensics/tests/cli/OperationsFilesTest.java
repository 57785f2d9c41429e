package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files of systemd/ and config/, checked by the programs that read them. */
class OperationsFilesTest {
    private static final Path UNIT = BashSession.HOME.resolve("systemd/forensicsd.service");

    @TempDir
    Path directory;

    @Test
    void systemdAcceptsTheUnitAndTheDropIn() throws Exception {
        // It insists that the programs exist, and nothing is installed here.
        String installed = "(?m)^(ExecStart\\w*=)/usr/\\S+";
        Files.writeString(
                directory.resolve("forensicsd.service"), Files.readString(UNIT).replaceAll(installed, "$1/bin/true"));
        Files.writeString(directory.resolve("api.service"), "[Service]\nExecStart=/bin/true\n");
        Files.writeString(
                Files.createDirectory(directory.resolve("api.service.d")).resolve("forensics.conf"),
                Files.readString(BashSession.HOME.resolve("systemd/record-from-start.conf"))
                        .replaceAll(installed, "$1/bin/true"));

        BashSession.Result result = new BashSession(directory)
                .run("systemd-analyze verify --man=no ./forensicsd.service ./api.service")
                .succeeded();

        assertThat(result.err()).doesNotContain("forensics", "api.service");
    }

    @Test
    void theUnitInstallsNoSeccompFilter() throws Exception {
        assertThat(Files.readString(UNIT))
                .doesNotContainPattern(
                        "(?m)^(SystemCall\\w+|Restrict(AddressFamilies|Namespaces|Realtime|SUIDSGID)"
                                + "|LockPersonality|MemoryDenyWriteExecute|PrivateDevices|Protect(Clock|Hostname|Kernel\\w+))=");
    }

    @Test
    void prometheusAcceptsItsFilesAndTheAlertsFire() throws Exception {
        new BashSession(directory)
                .run("cp -R '" + BashSession.HOME + "/config' . && cd config && promtool check config prometheus.yml"
                        + " && promtool test rules alerts-test.yml")
                .succeeded();
    }

    @Test
    void theDashboardsQueriesParse() throws Exception {
        List<String> queries = new ObjectMapper()
                .readTree(BashSession.HOME.resolve("config/dashboard.json").toFile())
                .findValuesAsText("expr");
        List<Map<String, String>> rules = IntStream.range(0, queries.size())
                .mapToObj(i ->
                        Map.of("record", "panel:" + i, "expr", queries.get(i).replace("$__rate_interval", "1m")))
                .toList();
        new ObjectMapper()
                .writeValue(
                        directory.resolve("rules.yml").toFile(),
                        Map.of("groups", List.of(Map.of("name", "dashboard", "rules", rules))));

        assertThat(queries).isNotEmpty();
        assertThat(new BashSession(directory)
                        .run("promtool check rules rules.yml")
                        .succeeded()
                        .out())
                .contains(queries.size() + " rules found");
    }
}
