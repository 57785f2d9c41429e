package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.tests.cli.BashSession.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DoctorTest {
    private static final int PTRACE = 101;

    @TempDir
    Path directory;

    @Test
    void thisHostRecordsAndReplays() throws Exception {
        JsonNode diagnosis = new BashSession(directory)
                .run("forensics doctor --json")
                .succeeded()
                .json();

        assertThat(diagnosis.get("ok").asBoolean()).isTrue();
        assertThat(statuses(diagnosis))
                .containsEntry("record", "ok")
                .containsEntry("replay", "ok")
                .containsEntry("daemon", "warning")
                .containsEntry("threads", "ok");
        boolean hasKeys = Files.readString(Path.of("/proc/cpuinfo")).contains(" ospke");
        assertThat(diagnosis.findValuesAsText("detail"))
                .anySatisfy(detail -> assertThat(detail)
                        .contains(
                                "take turns while exact", hasKeys ? "has protection keys" : "has no protection keys"));
    }

    @Test
    void aForbiddenCallIsNamedWithItsFix() throws Exception {
        BashSession shell = new BashSession(directory);
        shell.compile("forbid");

        Result result = shell.run("./forbid " + PTRACE + " forensics doctor --json");

        assertThat(result.status()).isEqualTo(1);
        assertThat(statuses(result.json()))
                .containsEntry("ptrace", "failed")
                .containsEntry("record", "failed")
                .containsEntry("memfd-exec", "ok");
        assertThat(result.json().findValuesAsText("fix")).anyMatch(fix -> fix.contains("CAP_SYS_PTRACE"));
    }

    private static Map<String, String> statuses(JsonNode diagnosis) {
        return diagnosis
                .get("checks")
                .valueStream()
                .collect(Collectors.toMap(
                        check -> check.get("name").asText(),
                        check -> check.get("status").asText()));
    }
}
