package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command's text, JSON and page for a mixed window whose data and thread names are hostile. */
class ObservedFormsTest {
    private static final String CONTROLS = "[\\p{Cc}\\p{Cf}&&[^\\n]]";

    /** How many of the band's pixels have the colour of a kind of stretch. */
    private static final String PIXELS = """
            ((kind) => {
              const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
              pen.drawImage(canvas, 0, 0);
              const row = new Uint32Array(pen.getImageData(0, BAND_TOP + 1, canvas.width, 1).data.buffer);
              const [red, green, blue] = colour(kind).trim().slice(1).match(/../g).map((part) => parseInt(part, 16));
              return row.filter((pixel) => pixel === (0xff000000 | blue << 16 | green << 8 | red) >>> 0).length;
            })""";

    @TempDir
    static Path directory;

    private static Path program;
    private static BashSession shell;

    @BeforeAll
    static void record() throws IOException, InterruptedException {
        program = Cases.build(ParallelCrash.SOURCE, directory.resolve("parallel"), "-O2");
        IncidentFile.rewrite(
                new ParallelCrash(program, "overflow", "eoc", "").record(directory),
                directory.resolve("mixed.incident"),
                new IncidentFile.Editor() {
                    @Override
                    public byte[] manifest(byte[] manifest) {
                        return withBlurAndGap(manifest);
                    }
                });
        shell = new BashSession(directory);
    }

    /** Neither can be had at will from so small a process. */
    private static byte[] withBlurAndGap(byte[] json) {
        try {
            ObjectMapper mapper = new ObjectMapper();
            JsonNode manifest = mapper.readTree(json);
            JsonNode checkpoints = manifest.path("checkpoints");
            ((ObjectNode) checkpoints.get(checkpoints.size() - 2)).put("blur_ns", 7_000_000);
            long startNs = manifest.path("start_ns").asLong();
            ((ObjectNode) manifest)
                    .putArray("gaps")
                    .addObject()
                    .put("stream", checkpoints.get(0).path("stream").asLong())
                    .put("cause", "storage")
                    .put("start_ns", startNs + 1)
                    .put("end_ns", startNs + 2)
                    .putArray("pids")
                    .add(manifest.path("processes").get(0).path("pid"));
            return mapper.writeValueAsBytes(manifest);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void theTextAndThePageMarkEachInference() throws Exception {
        BashSession.Result report = shell.run("forensics report mixed.incident --html report.html --time-limit 10m")
                .succeeded();
        assertThat(report.out() + report.err()).doesNotContainPattern(CONTROLS);
        assertThat(report.out())
                .containsSubsequence(
                        "was only observed",
                        "1. The pointer in",
                        "2. Inferred: 0x6372732f676d693c was loaded from",
                        "3. Inferred: At checkpoint",
                        "blurred: its memory was read up to 7ms",
                        "4. Inferred: This input holds the bytes \"<img/src\"",
                        "Request, inferred",
                        "GET /rename?name=</script>\\x1b[2J",
                        "(ticker)",
                        "Last calls:",
                        "observed poll(",
                        "(<b>\\x1b[2Jidler), waits in read")
                .doesNotContain("#-1", "event -1");

        try (Browser browser = new Browser(directory.resolve("profile"))) {
            browser.open(directory.resolve("report.html"));
            assertThat(browser.evaluate("[...document.querySelectorAll('#chain li')]"
                            + ".map((item) => item.querySelector('.badge')?.textContent ?? 'seen').join()"))
                    .isEqualTo("inferred,inferred,inferred,seen");
            assertThat(browser.textOf("#request")).contains("inferred", "GET /rename?name=</script>");
            assertThat(browser.textOf("#legend")).containsSubsequence("exact", "observed", "gap");
            assertThat(browser.textOf("main")).doesNotContainPattern(CONTROLS).doesNotContain("undefined");
            assertThat(browser.evaluate("document.querySelectorAll('img, b').length"))
                    .isEqualTo("0");
            for (String kind : new String[] {"exact", "observed", "gap"}) {
                assertThat(Integer.parseInt(browser.evaluate(PIXELS + "('" + kind + "')")))
                        .as(kind)
                        .isPositive();
            }
            browser.click("#search");
            browser.type("observed read rename");
            browser.click("#events tr");
            assertThat(browser.textOf("#chosen code")).matches(".* --at \\d+ms");
            browser.assertQuiet();
        }
    }

    @Test
    void theJsonMarksThemTooAndItsMomentsOpenInGdb() throws Exception {
        JsonNode report = shell.run("forensics report mixed.incident --json --time-limit 10m")
                .succeeded()
                .json();
        assertThat(report.path("mode").asText()).isEqualTo("observed");
        assertThat(report.path("trail"))
                .noneMatch(link -> link.has("event"))
                .extracting(link -> link.path("inferred").asText())
                .containsExactly("false", "true", "true", "true");
        assertThat(report.path("request").fieldNames())
                .toIterable()
                .containsExactly("protocol", "summary", "peer", "tid", "fd", "time_ns", "inferred");
        JsonNode before = report.at("/trail/2");
        assertThat(before.at("/evidence/blur_seconds").asDouble()).isEqualTo(0.007);

        String gdb = "forensics replay mixed.incident --gdb --at %s -- -nx -batch -ex 'print/x *(long *) %s'"
                .formatted(
                        before.path("moment").asText(),
                        before.at("/evidence/address").asText());
        assertThat(shell.run(gdb).out())
                .contains("$1 = " + before.at("/evidence/value").asText());
    }

    @Test
    void theListOfExceptionsWarnsOfTheGap() throws Exception {
        assertThat(shell.run("forensics exceptions mixed.incident").err())
                .contains("has a gap (storage)")
                .doesNotContain("exec");
    }

    /** Decoded, they would need several times that. */
    @Test
    void aMillionEventsFitInASmallHeap() throws Exception {
        Files.copy(new ParallelCrash(program, "busy", "c", "").record(directory), directory.resolve("busy.incident"));
        JsonNode report = shell.run(
                        "FORENSICS_JAVA_OPTS=-Xmx64m forensics report busy.incident --json --time-limit 10m")
                .succeeded()
                .json();
        assertThat(report.at("/trail/3/call/data").asText()).contains("<img/src");
        assertThat(report.at("/request/protocol").asText()).isEqualTo("http");
    }
}
