package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.support.TestPrograms;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs each console block of docs/investigating.md, and expects its lines in order, but for numbers and ellipses. */
class WorkedExampleTest {
    private static final Pattern BLOCK = Pattern.compile("(?s)```console\n\\$ ([^\n]*)\n(.*?)```");
    private static final String PROMPT = "(gdb) ";

    @TempDir
    Path directory;

    @Test
    void theCommandsPrintWhatThePageShows() throws Exception {
        BashSession shell = new BashSession(directory);
        Matcher block = BLOCK.matcher(Files.readString(TestPrograms.HOME.resolve("docs/investigating.md")));
        int blocks = 0;
        for (; block.find(); blocks++) {
            List<String> lines = block.group(2).lines().toList();
            String gdb = lines.stream()
                    .filter(line -> line.startsWith(PROMPT))
                    .map(line -> " -ex '" + line.substring(PROMPT.length()) + "'")
                    .reduce("", String::concat);
            String command = block.group(1).replace("forensics report", "forensics report --time-limit 10m")
                    + (gdb.isEmpty() ? "" : " -- -batch -ex 'directory " + TestPrograms.HOME + "/demo'" + gdb);
            assertThat(withoutNumbers(shell.run(command + " 2>&1").succeeded().out()))
                    .as(command)
                    .containsSubsequence(lines.stream()
                            .filter(line -> !line.startsWith(PROMPT))
                            .flatMap(line -> Pattern.compile("…").splitAsStream(withoutNumbers(line)))
                            .filter(part -> !part.isBlank())
                            .toList());
        }
        assertThat(blocks).isGreaterThanOrEqualTo(5);
        assertThat(directory.resolve("report.html")).isNotEmptyFile();
    }

    /** Line numbers stay, so that the page cannot drift from the demo's source. */
    private static String withoutNumbers(String text) {
        return text.replaceAll("0x\\p{XDigit}+|(?<!\\.c:|\\d)\\d+", "N").replaceAll("[ \t]+", " ");
    }
}
