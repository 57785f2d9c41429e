package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.cli.report.Reports;
import dev.forensics.report.Findings;
import dev.forensics.report.Report;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Builds, records and investigates the programs under tests/programs/fixtures. */
final class Cases {
    static final Path SOURCES = TestPrograms.SOURCES.resolve("fixtures");
    static final String JEMALLOC = "LD_PRELOAD=libjemalloc.so.2";
    private static final Duration TIME_LIMIT = Duration.ofMinutes(10);

    private Cases() {}

    static Path build(String source, Path output, String... flags) throws IOException {
        List<String> command = new ArrayList<>(List.of(source.endsWith(".cpp") ? "g++" : "gcc"));
        command.addAll(List.of("-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-I", TestPrograms.SOURCES.toString()));
        command.addAll(List.of(SOURCES.resolve(source).toString(), "-o", output.toString()));
        command.addAll(List.of(flags));
        Native.Result result = Native.run(Files.createDirectories(output.getParent()), command);
        assertThat(result.status()).as(result.output()).isZero();
        return output;
    }

    /** To its end, with a checkpoint every second, so that a trail has some to cross. */
    static Path record(Path directory, List<String> command, String... environment) throws IOException {
        try (Recorded recorded = new Recorded(
                directory, Recorded.whole().checkpointInterval(Duration.ofSeconds(1)), command, environment)) {
            recorded.awaitEnd();
            recorded.seal();
            return recorded.incident();
        }
    }

    static Findings investigate(Path incident) {
        return Reports.investigate(incident, 0, List.of(), TIME_LIMIT);
    }

    static Report report(Path incident) {
        return investigate(incident).report();
    }

    /** Asserts that the culprit is the line which ends with this comment. */
    static void assertBlames(Report report, String source, String comment) throws IOException {
        assertThat(report.culprit()).as(report.toString()).isNotNull();
        assertThat(report.culprit().file() + ":" + report.culprit().line())
                .as(report.toString())
                .endsWith(placeOf(source, comment));
    }

    /** The file and the line which ends with this comment. */
    static String placeOf(String source, String comment) throws IOException {
        List<String> lines = Files.readAllLines(SOURCES.resolve(source));
        int[] marked = IntStream.rangeClosed(1, lines.size())
                .filter(number -> lines.get(number - 1).endsWith("// " + comment))
                .toArray();
        assertThat(marked).hasSize(1);
        return source + ":" + marked[0];
    }
}
