package dev.forensics.tests.language.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.ProgramState;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.report.Report;
import dev.forensics.report.language.RuntimeReader.Detail;
import dev.forensics.report.process.ProcessViews;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.tests.support.Native;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnreadableNodeTest {
    @TempDir
    Path directory;

    @Test
    void anUnknownVersionIsRefusedByName() throws IOException {
        Files.writeString(directory.resolve("future.cc"), """
                namespace node { int Start(int, char **) { __builtin_abort(); } }
                namespace v8::internal {
                struct Version { static int major_, minor_; };
                int Version::major_ = 99, Version::minor_ = 1;
                }
                int main(int count, char **words) { return node::Start(count, words); }
                """);
        Native.Result build = Native.run(directory, "g++", "-o", "future", "future.cc");
        assertThat(build.status()).as(build.output()).isZero();

        Report report = LanguageRun.exact(
                        directory, List.of(directory.resolve("future").toString()))
                .report();

        assertThat(report.warnings()).anyMatch(warning -> warning.startsWith("Node.js with V8 99.1 cannot be read"));
        assertThat(report.threads().get(0).stack()).anyMatch(frame -> frame.calls(name -> name.contains("Start")));
    }

    /** Changes bits here and there, differently for each seed. */
    private record Damaged(ProgramState whole, long seed) implements ProgramState {
        @Override
        public List<ThreadImage> threads() {
            return whole.threads();
        }

        @Override
        public List<Mapping> mappings() {
            return whole.mappings();
        }

        @Override
        public byte[] read(long address, int length) {
            byte[] bytes = whole.read(address, length);
            Random random = new Random(seed * 31 + address);
            for (int at = random.nextInt(400); at < bytes.length; at += 1 + random.nextInt(400)) {
                bytes[at] ^= (byte) (1 << random.nextInt(Byte.SIZE));
            }
            return bytes;
        }
    }

    @Test
    void damagedMemoryNeverMakesTheReaderFail() throws IOException {
        String program = Nodes.SOURCES.resolve("failures.js").toString();
        LanguageRun run = LanguageRun.exact(directory, List.of(Nodes.all().get(0), program, "awaited"));
        Set<Object> answers = new HashSet<>();

        try (IncidentFile file = IncidentFile.open(run.incident());
                Symbolizer symbols = Symbolizer.withoutGdb(file, Files.createDirectory(directory.resolve("symbols")));
                Timeline timeline = Timeline.open(file, 0)) {
            ProcessViews views = new ProcessViews(symbols);
            Inspection inspection = Inspection.of(timeline, views);
            ProcessLanguages languages = inspection.languages();
            timeline.seekEnd();
            assertThat(languages.fatal(inspection.view(), inspection.currentThread()))
                    .isPresent();
            for (int seed = 0; seed < LanguageSetup.MOMENTS / 4; seed++) {
                languages.fatal(views.of(new Damaged(timeline, seed)), inspection.currentThread());
            }
            inspection.nextThrow(Direction.BACKWARD, Detail.PLACES).orElseThrow();
            for (int seed = 0; seed < 5 * LanguageSetup.MOMENTS; seed++) {
                answers.add(languages
                        .thrown(views.of(new Damaged(timeline, seed)), inspection.currentThread(), Detail.VALUES)
                        .map(ProcessLanguages.Sighting::failure));
            }

            assertThat(languages.warnings()).isEmpty();
        }
        assertThat(answers).as("the damage shows").hasSizeGreaterThan(10);
    }
}
