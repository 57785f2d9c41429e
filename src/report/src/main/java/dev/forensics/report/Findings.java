package dev.forensics.report;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.trace.manifest.Manifest;
import java.util.List;

/** A report, with what a page shows beside it. {@code events} are the last calls, and those that the report names. */
public record Findings(Report report, Manifest manifest, EventOverview overview, List<DecodedEvent> events) {}
