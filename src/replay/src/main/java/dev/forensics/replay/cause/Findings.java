package dev.forensics.replay.cause;

import dev.forensics.replay.inspect.DecodedEvent;
import dev.forensics.trace.manifest.Manifest;
import java.util.List;

/** A report, with what a page shows beside it. {@code events} are the last calls, and those that the report names. */
public record Findings(Report report, Manifest manifest, Overview overview, List<DecodedEvent> events) {}
