package dev.forensics.cli.report;

import dev.forensics.cli.output.JsonOutput;
import dev.forensics.linux.abi.Signals;
import dev.forensics.report.Findings;
import dev.forensics.report.Report;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A report as one page that needs no network. Recorded text reaches it only as JSON without angle brackets, the script
 * puts it into text nodes, and the content security policy allows that one script and nothing else.
 */
public final class ReportPage {
    /** Browsers limit the height of a canvas. */
    private static final int MOST_LANES = 200;

    private record Lane(int tid, String name, List<int[]> buckets) {}

    private record Mark(String kind, int tid, long startNs, long endNs, String text) {}

    private record Row(@Nullable Long event, long timeNs, int tid, String text, boolean isBad) {}

    private record Page(
            Report report,
            List<String> sourceLines,
            String inferenceNote,
            String gdb,
            List<String> linkCommands,
            String host,
            String ended,
            long durationNs,
            int bucketCount,
            List<Lane> lanes,
            int omittedLanes,
            List<Mark> marks,
            List<Row> events) {}

    private ReportPage() {}

    public static String render(Findings findings, Sources sources, GdbCommand gdb) {
        Report report = findings.report();
        List<Lane> lanes = lanes(findings);
        return render(new Page(
                report,
                sourceLines(report, sources),
                ReportText.noteOnInference(report),
                gdb.prefix(),
                linkCommands(report, gdb),
                findings.manifest().host().name(),
                ended(findings.manifest()),
                durationNs(findings.manifest()),
                EventOverview.BUCKETS,
                lanes,
                omittedLanes(findings, lanes),
                marks(findings),
                findings.events().stream()
                        .map(event -> new Row(
                                event.observed() ? null : event.event(),
                                event.timeNs(),
                                event.tid(),
                                event.text(),
                                event.error() != null || event.kind().equals("signal")))
                        .toList()));
    }

    /** It fills a page of its own, so that what is added to the full one does not appear here unasked. */
    public static String renderRedacted(Findings findings, Sources sources, GdbCommand gdb) {
        Report report = findings.redacted();
        List<Lane> lanes = lanes(findings).stream()
                .map(lane -> new Lane(lane.tid, /* name= */ "", lane.buckets))
                .toList();
        return render(new Page(
                report,
                sourceLines(report, sources),
                ReportText.noteOnInference(report),
                gdb.prefix(),
                linkCommands(report, gdb),
                findings.manifest().host().name(),
                ended(findings.manifest()),
                durationNs(findings.manifest()),
                EventOverview.BUCKETS,
                lanes,
                omittedLanes(findings, lanes),
                marks(findings).stream()
                        .map(mark -> new Mark(mark.kind, mark.tid, mark.startNs, mark.endNs, /* text= */ mark.kind))
                        .toList(),
                /* events= */ List.of()));
    }

    private static List<String> sourceLines(Report report, Sources sources) {
        return report.trail().stream()
                .map(link -> sources.line(link.at()).orElse(""))
                .toList();
    }

    private static List<String> linkCommands(Report report, GdbCommand gdb) {
        return report.trail().stream()
                .map(link -> gdb.prefix(link.pid()) + link.moment())
                .toList();
    }

    private static String ended(Manifest manifest) {
        return Instant.ofEpochSecond(
                        Math.floorDiv(manifest.endNs() + manifest.host().wallClockOffsetNs(), 1_000_000_000L))
                .toString();
    }

    private static long durationNs(Manifest manifest) {
        return Math.max(1, manifest.endNs() - manifest.startNs());
    }

    private static int omittedLanes(Findings findings, List<Lane> lanes) {
        return (int) findings.overview().lanes().keySet().stream()
                .filter(tid -> lanes.stream().noneMatch(lane -> lane.tid == tid))
                .count();
    }

    private static String render(Page page) {
        String style = resource("report.css");
        String script = resource("report.js");
        return resource("report.html")
                .replace("@POLICY@", "default-src 'none'; style-src " + hash(style) + "; script-src " + hash(script))
                .replace("@STYLE@", style)
                .replace("@SCRIPT@", script)
                .replace(
                        "@DATA@",
                        JsonOutput.text(page)
                                .replace("<", "\\u003c")
                                .replace(">", "\\u003e")
                                .replace("&", "\\u0026"));
    }

    /** The threads of the trail, and the busiest of the rest. */
    private static List<Lane> lanes(Findings findings) {
        List<Lane> lanes = new ArrayList<>();
        findings.overview().lanes().forEach((tid, lane) -> {
            int[] counts = lane.counts();
            lanes.add(new Lane(
                    tid,
                    lane.name(),
                    IntStream.range(0, counts.length)
                            .filter(bucket -> counts[bucket] > 0)
                            .mapToObj(bucket -> new int[] {bucket, counts[bucket]})
                            .toList()));
        });
        findings.report().trail().stream()
                .filter(link -> link.pid() != findings.report().pid())
                .map(link -> new Lane(link.tid(), "process " + link.pid(), List.of()))
                .distinct()
                .forEach(lanes::add);
        Set<Integer> involved =
                findings.report().trail().stream().map(TrailLink::tid).collect(Collectors.toSet());
        return lanes.stream()
                .sorted(Comparator.comparing((Lane lane) -> !involved.contains(lane.tid))
                        .thenComparing(lane -> -lane.buckets.size()))
                .limit(MOST_LANES)
                .sorted(Comparator.comparing(Lane::tid))
                .toList();
    }

    private static List<Mark> marks(Findings findings) {
        Manifest manifest = findings.manifest();
        int pid = findings.report().pid();
        List<Mark> marks = new ArrayList<>();
        for (int index = 0; index < manifest.checkpoints().size(); index++) {
            Manifest.CheckpointInfo checkpoint = manifest.checkpoints().get(index);
            long timeNs = checkpoint.timeNs() - manifest.startNs();
            if (checkpoint.processes().stream().anyMatch(process -> process.pid() == pid)) {
                marks.add(new Mark(
                        "checkpoint",
                        0,
                        timeNs,
                        timeNs,
                        "checkpoint " + (index + 1) + (checkpoint.blurNs() > 0 ? ", blurred" : "")));
            }
        }
        for (Manifest.Stretch stretch : findings.overview().stretches(pid)) {
            marks.add(new Mark(
                    stretch.mode(),
                    0,
                    stretch.startNs() - manifest.startNs(),
                    stretch.endNs() - manifest.startNs(),
                    stretch.isExact() ? "exact" : "observed: " + stretch.reason()));
        }
        for (Manifest.Gap gap : findings.overview().gaps(pid)) {
            long endNs = gap.endNs() == 0 ? manifest.endNs() : gap.endNs();
            marks.add(new Mark(
                    "gap", 0, gap.startNs() - manifest.startNs(), endNs - manifest.startNs(), "gap: " + gap.cause()));
        }
        for (EventOverview.Delivery delivery : findings.overview().signals()) {
            marks.add(new Mark(
                    "signal",
                    delivery.tid(),
                    delivery.timeNs(),
                    delivery.timeNs(),
                    Signals.name(delivery.signal().number())));
        }
        return marks;
    }

    private static String resource(String name) {
        try (InputStream in = Objects.requireNonNull(ReportPage.class.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String hash(String content) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(content.getBytes(StandardCharsets.UTF_8));
            return "'sha256-" + Base64.getEncoder().encodeToString(digest) + "'";
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
