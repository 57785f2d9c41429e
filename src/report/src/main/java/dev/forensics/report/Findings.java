package dev.forensics.report;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.trace.manifest.Manifest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A report, with what a page shows beside it.
 *
 * @param redacted the same report without the program's data. All else here holds such data.
 * @param events the last calls, and those that the report names
 * @param sources copies from debuginfod of the trail's source files, by the paths that its frames have
 */
public record Findings(
        Report report,
        Report redacted,
        Manifest manifest,
        EventOverview overview,
        List<DecodedEvent> events,
        Map<String, Path> sources) {}
