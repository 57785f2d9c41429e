package dev.forensics.tests.probe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.cli.files.Scratch;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.probe.ProbeHit;
import dev.forensics.report.probe.ProbePlace;
import dev.forensics.report.probe.ProbeRun;
import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The programs under tests/probes, and probes of their incidents. */
public final class ProbedPrograms {
    static final Path SOURCES = TestPrograms.HOME.resolve("tests/probes");

    private ProbedPrograms() {}

    /** The command names sources by {@code $S}, and writes {@code program}. */
    static String build(Path directory, String command) {
        Native.Result result = Native.run(directory, "env", "S=" + SOURCES, "sh", "-c", command);
        assertThat(result.status()).as(result.output()).isZero();
        return directory.resolve("program").toString();
    }

    static String lineEnding(String source, String ending) throws IOException {
        return source + ":" + LanguageSetup.lineOf(SOURCES.resolve(source), ending);
    }

    public static List<ProbeHit> hits(Path incident, String place, String... expressions) {
        List<ProbeHit> hits = new ArrayList<>();
        probe(incident, place, List.of(expressions), hits::add);
        return hits;
    }

    /** The hits come group by group. */
    static void probe(Path incident, String place, List<String> expressions, Consumer<ProbeHit> each) {
        try (IncidentFile file = IncidentFile.open(incident);
                Scratch scratch = Scratch.create("test")) {
            ProbeRun.Result result = ProbeRun.run(
                    IncidentStreams.of(file),
                    new ProbeRun.Options(ProbePlace.parse(place), expressions, 0, scratch.path(), List.of()),
                    new ProbeRun.Output(
                            hit -> {
                                each.accept(hit);
                                return "";
                            },
                            line -> {},
                            () -> false));
            assertThat(result.divergences()).isEmpty();
            assertThat(result.warnings()).isEmpty();
        }
    }
}
