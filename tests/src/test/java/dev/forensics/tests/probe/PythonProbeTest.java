package dev.forensics.tests.probe;

import static dev.forensics.tests.probe.ProbedPrograms.hits;
import static dev.forensics.tests.probe.ProbedPrograms.lineEnding;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.tests.support.Native;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PythonProbeTest {
    private static final String PROGRAM =
            ProbedPrograms.SOURCES.resolve("lines.py").toString();

    static List<String> interpreters() {
        return LanguageSetup.runtimes("/usr/bin/python3", "python=3.12", "python=3.13");
    }

    @ParameterizedTest
    @MethodSource("interpreters")
    void probesSeeWhatPythonItselfWould(String python, @TempDir Path directory) throws Exception {
        Path incident = LanguageRun.exact(directory, List.of(python, PROGRAM)).incident();
        assertThat(hits(incident, "User.greet"))
                .singleElement()
                .satisfies(hit -> assertThat(hit.values().toString())
                        .isEqualTo(
                                "{self=<User name='ann', home=<Point>>, text='hi \\x1b[2J', loud=False, rest=(1, 2)}"));

        Map<String, String> values = new LinkedHashMap<>();
        values.put("plans", "{'é': [1, (...), b'\\x00'], 7: True}");
        values.put("closed", "-1099511627776");
        values.put("LIMIT", "100000000000000000000");
        values.put("self.home.x", "1.5");
        values.put("self.home.y", "<not defined>");
        values.put("self.kind", "'member'");
        values.put("plans['é'][-2]", "(None,)");
        values.put("plans[7]", "True");
        values.put("len(rest)", "2");
        values.put("loud[0]", "<unreadable>");
        assertThat(hits(
                        incident,
                        lineEnding("lines.py", "# greeting"),
                        values.keySet().toArray(String[]::new)))
                .singleElement()
                .satisfies(hit -> assertThat(hit.values()).isEqualTo(values));

        String rerun = lineEnding("lines.py", "total //= count % 3");
        List<String> counts = Native.run(directory, python, PROGRAM, "trace")
                .output()
                .lines()
                .map(count -> "lines.py:" + count)
                .filter(count -> LanguageSetup.IS_FULL || count.startsWith(rerun + " "))
                .toList();
        assertThat(counts).isNotEmpty();
        for (String count : counts) {
            String line = count.split(" ", -1)[0];
            assertThat(line + " " + hits(incident, line).size()).isEqualTo(count);
        }
    }
}
