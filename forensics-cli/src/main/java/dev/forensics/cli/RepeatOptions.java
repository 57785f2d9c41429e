package dev.forensics.cli;

import dev.forensics.linux.ForensicsException;
import dev.forensics.record.api.RecordingMode;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code record} for a command that fails rarely. */
final class RepeatOptions {
    @Option(
            names = "--until-failure",
            description = "Repeat CMD, and keep the first run that fails or hangs. A hang exits 124."
                    + " If no run fails, exit 0 and write no file.")
    boolean isUntilFailure;

    @Option(names = "--chaos", description = "Schedule threads unfairly, and differently for each seed.")
    boolean isChaotic;

    @Option(
            names = "--seed",
            paramLabel = "N",
            description = "The seed of the first run under --chaos. Each run adds one. Default: a random one.")
    long firstSeed = ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);

    @Option(names = "--max-runs", paramLabel = "N", description = "Give up after so many runs. Default: never.")
    @Nullable
    Long maxRuns;

    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            description = "A run that takes longer hangs. Default: ten times the longest run so far, at least 10s,"
                    + " and 10m for the first.")
    @Nullable
    Duration timeout;

    void check(RecordingMode mode) {
        if (!isUntilFailure && (maxRuns != null || timeout != null)) {
            throw new ForensicsException((maxRuns != null ? "--max-runs" : "--timeout") + " needs --until-failure");
        } else if (maxRuns != null && maxRuns < 1) {
            throw new ForensicsException("--max-runs must be at least 1; leave it out to go on until a failure");
        } else if (timeout != null && timeout.isZero()) {
            throw new ForensicsException("--timeout must be longer than zero; try 1m");
        } else if (isChaotic && mode != RecordingMode.EXACT) {
            throw new ForensicsException("--chaos decides whose turn it is, and so needs --mode exact");
        }
    }

    boolean allows(long run) {
        return maxRuns == null || run <= maxRuns;
    }

    /** Runs count from one. Null without chaos. */
    @Nullable
    Long seedOf(long run) {
        return isChaotic ? Long.valueOf(firstSeed + run - 1) : null;
    }

    String nameOf(long run) {
        return "run " + run + (isChaotic ? " (--seed " + seedOf(run) + ")" : "");
    }
}
