package dev.forensics.tests.probe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.request.Request;
import dev.forensics.tests.language.LanguageRun;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The fatal request begins behind another in one read, and ends in a later one. */
class RequestDecodingTest {
    @ParameterizedTest
    @CsvSource({"thread, false, false", "thread, true, true", "tasks, true, true"})
    void theWholeRequestIsShown(String style, boolean isEncrypted, boolean isExact, @TempDir Path directory)
            throws Exception {
        String certificate = !isEncrypted
                ? ""
                : ProbedPrograms.build(
                        directory,
                        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key"
                                + " -out certificate && cat key certificate >program");
        List<String> command = List.of(
                "/usr/bin/python3", ProbedPrograms.SOURCES.resolve("secure.py").toString(), style, certificate);
        LanguageRun run = isExact ? LanguageRun.exact(directory, command) : LanguageRun.observed(directory, command);
        assertThat(run.stderr()).contains("KeyError: 'gold'");
        Request request = run.report().request();
        assertThat(request.summary()).isEqualTo("POST /gold");
        assertThat(request.tls()).isEqualTo(isEncrypted);
        assertThat(request.peer()).isEqualTo("127.0.0.1:" + run.stdout().strip());
        assertThat(request.traceparent()).isEqualTo("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01");
        assertThat(request.body()).startsWith("\"{\\\"plan\\\": \\\"gold\\\"");
        assertThat(request.pipelined()).isEmpty();
    }
}
