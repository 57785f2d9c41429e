package dev.forensics.cli.report;

import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.Progress;
import dev.forensics.report.Findings;
import dev.forensics.report.Investigation;
import dev.forensics.trace.incident.IncidentFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs an investigation with a progress line and a scratch directory that Ctrl-C removes. */
public final class Reports {
    private Reports() {}

    public static Findings investigate(Path incident, int pid, List<Path> debugDirectories, Duration timeLimit) {
        return investigate(incident, pid, null, debugDirectories, timeLimit);
    }

    public static Findings investigate(
            Path incident, int pid, @Nullable String at, List<Path> debugDirectories, Duration timeLimit) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            return investigate(file, pid, at, debugDirectories, timeLimit);
        }
    }

    public static Findings investigate(
            IncidentFile file, int pid, @Nullable String at, List<Path> debugDirectories, Duration timeLimit) {
        try (Scratch scratch = Scratch.untilExit("report");
                Progress progress = new Progress(true)) {
            return Investigation.run(
                    file,
                    new Investigation.Options(pid, at, scratch.path(), debugDirectories, timeLimit, progress::show));
        }
    }
}
