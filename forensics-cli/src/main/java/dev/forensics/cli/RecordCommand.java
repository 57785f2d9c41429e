package dev.forensics.cli;

import dev.forensics.cli.files.OutputFile;
import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.cli.recording.CallersCommand;
import dev.forensics.cli.recording.PathSearch;
import dev.forensics.cli.recording.RecordWarmUp;
import dev.forensics.cli.recording.RecordingStats;
import dev.forensics.cli.recording.RingScratch;
import dev.forensics.cli.recording.SignalRelay;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.linux.log.Log;
import dev.forensics.record.CommandRecording;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.x86.cpu.CpuFeature;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "record",
        header = "Record a command and its children into an incident.",
        description = "Standard streams and signals pass through. Exits as CMD did, with 128+N for signal N."
                + " If recording cannot start, CMD does not run.",
        showEndOfOptionsDelimiterInUsageHelp = true)
final class RecordCommand implements Callable<Integer> {
    private static final Logger LOG = Log.of(RecordCommand.class);
    private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(1);

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "FILE",
            description = "The incident. An existing file is replaced only at the end.")
    Path output = Path.of("");

    @Option(
            names = "--mode",
            paramLabel = "MODE",
            converter = Converters.Mode.class,
            completionCandidates = Converters.Mode.class,
            description = "exact, the default, can be replayed, and makes threads take turns. observe keeps calls,"
                    + " checkpoints and the crash at full speed, without replay. auto is exact while that is cheap.")
    RecordingMode mode = RecordingMode.EXACT;

    @Option(
            names = "--window",
            paramLabel = "DURATION",
            description = "Keep only the end, at least this long, such as 30s. Default: everything.")
    @Nullable
    Duration window;

    @Option(
            names = "--checkpoint-interval",
            paramLabel = "DURATION",
            description = "The time between checkpoints. Default: 10s.")
    Duration checkpointInterval = Duration.ofSeconds(10);

    @Option(
            names = "--cpu-baseline",
            paramLabel = "LEVEL",
            converter = Converters.CpuBaseline.class,
            description = "Hide newer CPU features, so that older machines can replay:"
                    + " x86-64-v2, x86-64-v3, x86-64-v4 or native, the default.")
    int cpuLevel = CpuFeature.NEWEST_LEVEL;

    @Option(
            names = "--max-ring-size",
            paramLabel = "SIZE",
            converter = Converters.Bytes.class,
            description = "Drop the oldest segments beyond this size. Default: 2GiB with --window, else no limit.")
    @Nullable
    Long maxRingBytes;

    @Option(
            names = "--allow-async-io",
            negatable = true,
            defaultValue = "true",
            fallbackValue = "true",
            description = "Let io_uring and AIO through, which is the default. If not, they answer ENOSYS.")
    boolean allowsAsyncIo = true;

    @Option(names = "--wait", description = "Also wait for the processes that have left the session, as daemons do.")
    boolean waitsForDaemons;

    @Option(names = "--no-rewrite", description = "For diagnosis: trap every system call, and rewrite no call site.")
    boolean noRewrite;

    @Option(names = "--no-write-tracking", description = "For diagnosis: copy every page at every checkpoint.")
    boolean noWriteTracking;

    @Option(names = "--stats", paramLabel = "FILE", description = "Write the recording's counters there, as JSON.")
    @Nullable
    Path stats;

    @Mixin
    RepeatOptions repeats = new RepeatOptions();

    @Parameters(arity = "1..*", paramLabel = "CMD", description = "The command and its arguments.")
    List<String> words = new ArrayList<>();

    @Override
    public Integer call() {
        repeats.check(mode);
        RecordingOptions options = options();
        OutputFile.requireWritable(output);
        if (stats != null) {
            OutputFile.requireWritable(stats);
        }
        Path program = PathSearch.require(words.get(0));
        SignalRelay signals = SignalRelay.open();
        String service = String.valueOf(program.getFileName());
        RingScratch.abandoned().forEach(ring -> ring.recover(output.toAbsolutePath()::equals));
        Attempts attempts = new Attempts(repeats, signals, CallersCommand.ofLastArguments(words.size()));
        RecordWarmUp warmUp = RecordWarmUp.start();
        try (warmUp) {
            for (long run = 1; repeats.allows(run); run++) {
                options.chaosSeed(repeats.seedOf(run));
                try (Scratch ring = RingScratch.create(service, output);
                        CommandRecording recording = new CommandRecording(
                                service, RingScratch.ringIn(ring.path()), options, Terminal::warn)) {
                    OptionalInt early = signals.takeEarlyRequestToEnd();
                    if (early.isPresent()) {
                        return Attempts.SIGNAL_EXIT_BASE + early.getAsInt();
                    }
                    LOG.debug("recording {}, with the ring in {}", program, ring.path());
                    OptionalInt status = repeats.isUntilFailure
                            ? attempts.make(
                                    run, recording, () -> awaitEnd(recording), () -> keep(recording, ring.path()))
                            : OptionalInt.of(recordOnce(recording, ring.path(), signals));
                    if (status.isPresent()) {
                        return status.getAsInt();
                    }
                }
            }
        }
        Terminal.say("no failure in " + Words.count(Objects.requireNonNull(repeats.maxRuns), "run")
                + (repeats.isChaotic ? " from --seed " + repeats.firstSeed : ""));
        return 0;
    }

    private int recordOnce(CommandRecording recording, Path scratch, SignalRelay signals) {
        if (repeats.isChaotic) {
            Terminal.say("chaos with --seed " + repeats.firstSeed);
        }
        recording.start(CallersCommand.ofLastArguments(words.size()), signals::leaveSession);
        signals.forwardTo(recording);
        int status = awaitEnd(recording);
        LOG.debug("it has ended with status {}; sealing {}", status, output);
        signals.stop();
        keep(recording, scratch);
        return status;
    }

    private int awaitEnd(CommandRecording recording) {
        if (!waitsForDaemons) {
            recording.stopWaitingForDaemons();
        }
        return recording.awaitEnd();
    }

    private void keep(CommandRecording recording, Path scratch) {
        summarise(seal(recording, scratch));
        if (stats != null) {
            RecordingStats.of(recording.recorder().status(), output).writeTo(stats);
        }
    }

    /** The output's disk may have filled up, or its directory gone, since the start. */
    private Manifest seal(CommandRecording recording, Path scratch) {
        try {
            return recording.seal(output);
        } catch (ForensicsException e) {
            Path spare = RingScratch.spareOutputOf(scratch);
            recording.seal(spare);
            throw new ForensicsException("the incident is in " + spare + " instead: " + e.getMessage(), e);
        }
    }

    private RecordingOptions options() {
        if (checkpointInterval.compareTo(SHORTEST_INTERVAL) < 0) {
            throw new ForensicsException("--checkpoint-interval must be at least 1ms; try 10s");
        }
        if (window != null && window.isZero()) {
            throw new ForensicsException("--window must be longer than zero; leave it out to keep everything");
        }
        RecordingOptions options = new RecordingOptions()
                .mode(mode)
                .window(window)
                .checkpointInterval(checkpointInterval)
                .cpuLevel(cpuLevel)
                .allowsAsynchronousIo(allowsAsyncIo)
                .rewritesCalls(!noRewrite)
                .tracksWrites(!noWriteTracking);
        if (window == null) {
            options.maxRingBytes(Long.MAX_VALUE).maxBaseBytes(Long.MAX_VALUE);
        }
        if (maxRingBytes != null) {
            if (maxRingBytes < 1 << 20) {
                throw new ForensicsException("--max-ring-size must be at least 1MiB; try 2GiB");
            }
            options.maxRingBytes(maxRingBytes);
        }
        return options;
    }

    /** A script's stderr stays as the command left it, unless something is missing from the recording. */
    private void summarise(Manifest manifest) {
        if (!manifest.gaps().isEmpty()) {
            Terminal.warn("the recording has " + Words.count(manifest.gaps().size(), "gap")
                    + "; 'forensics info' gives the causes");
        }
        if (Terminal.isTerminal(Terminal.STDERR)) {
            Terminal.say("recorded " + Words.seconds(Words.toSeconds(manifest.endNs() - manifest.startNs())) + " into "
                    + output + " (" + Units.formatBytes(output.toFile().length()) + ")");
        }
    }
}
