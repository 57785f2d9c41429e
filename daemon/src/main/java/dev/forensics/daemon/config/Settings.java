package dev.forensics.daemon.config;

import dev.forensics.linux.Units;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code defaults} and each service may set. */
public record Settings(Recorder recorder, ExitCodes exitCodes, Duration recordAfterTrigger, boolean raisesMemoryLimit) {
    private static final Duration LONGEST_QUIET_INTERVAL = Duration.ofMinutes(1);

    static final Settings BUILT_IN = new Settings(
            Recorder.of(new RecordingOptions().mode(RecordingMode.AUTO)), ExitCodes.AUTO, Duration.ZERO, true);

    /** The part that a running recorder cannot change. */
    public record Recorder(
            Duration window,
            Duration checkpointInterval,
            long maxRingBytes,
            long maxBaseBytes,
            long arenaBytes,
            int cpuLevel,
            RecordingMode mode,
            double tokenWaitBudget,
            Duration stallLimit,
            boolean allowsAsyncIo,
            boolean trapsGeneratedCode,
            List<OutputPattern> onOutput) {
        static Recorder of(RecordingOptions options) {
            return new Recorder(
                    options.window().orElseThrow(),
                    options.checkpointInterval(),
                    options.maxRingBytes(),
                    options.maxBaseBytes(),
                    options.arenaBytes(),
                    options.cpuLevel(),
                    options.mode(),
                    options.tokenWaitBudget(),
                    options.stallLimit(),
                    options.allowsAsynchronousIo(),
                    options.trapsGeneratedCode(),
                    List.of());
        }

        /** Whoever asks for frequent checkpoints gets them, however quiet the service. */
        private @Nullable Duration quietCheckpointInterval() {
            Duration longest = Collections.min(List.of(window, LONGEST_QUIET_INTERVAL));
            return checkpointInterval.compareTo(BUILT_IN.recorder.checkpointInterval) < 0
                    ? null
                    : Collections.max(List.of(checkpointInterval, longest));
        }

        public RecordingOptions options() {
            return new RecordingOptions()
                    .window(window)
                    .checkpointInterval(checkpointInterval)
                    .quietCheckpointInterval(quietCheckpointInterval())
                    .maxRingBytes(maxRingBytes)
                    .maxBaseBytes(maxBaseBytes)
                    .arenaBytes(arenaBytes)
                    .cpuLevel(cpuLevel)
                    .mode(mode)
                    .tokenWaitBudget(tokenWaitBudget)
                    .stallLimit(stallLimit)
                    .allowsAsynchronousIo(allowsAsyncIo)
                    .trapsGeneratedCode(trapsGeneratedCode)
                    .watchesOutput(!onOutput.isEmpty());
        }
    }

    /** With what a container's annotations and its memory limit may change. */
    Settings with(Duration window, RecordingMode mode, long arenaBytes) {
        return new Settings(
                new Recorder(
                        window,
                        recorder.checkpointInterval,
                        recorder.maxRingBytes,
                        recorder.maxBaseBytes,
                        arenaBytes,
                        recorder.cpuLevel,
                        mode,
                        recorder.tokenWaitBudget,
                        recorder.stallLimit,
                        recorder.allowsAsyncIo,
                        recorder.trapsGeneratedCode,
                        recorder.onOutput),
                exitCodes,
                recordAfterTrigger,
                raisesMemoryLimit);
    }

    String describe() {
        return "window " + Units.formatDuration(recorder.window)
                + ", checkpoint-interval " + Units.formatDuration(recorder.checkpointInterval)
                + ", max-ring-size " + Units.formatBytes(recorder.maxRingBytes)
                + ", max-base-size " + Units.formatBytes(recorder.maxBaseBytes)
                + ", arena-size " + Units.formatBytes(recorder.arenaBytes)
                + ", cpu-baseline "
                + (recorder.cpuLevel == BUILT_IN.recorder.cpuLevel ? "native" : "x86-64-v" + recorder.cpuLevel)
                + ", mode " + recorder.mode.label()
                + ", token-wait-budget "
                + (Double.isInfinite(recorder.tokenWaitBudget) ? "off" : recorder.tokenWaitBudget)
                + ", stall-limit " + Units.formatDuration(recorder.stallLimit)
                + ", allow-async-io " + recorder.allowsAsyncIo
                + ", trap-generated-code " + recorder.trapsGeneratedCode
                + ", exit-codes " + exitCodes.describe()
                + ", record-after-trigger " + Units.formatDuration(recordAfterTrigger)
                + (raisesMemoryLimit ? "" : ", raise-memory-limit false")
                + (recorder.onOutput.isEmpty() ? "" : ", on-output " + recorder.onOutput);
    }
}
