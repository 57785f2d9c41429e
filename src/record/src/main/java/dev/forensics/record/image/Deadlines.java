package dev.forensics.record.image;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** The settings that say how long an agent waits for its recorder (see patience.c). */
public final class Deadlines {
    private static final Duration PATIENT_DEADLINE = Duration.ofSeconds(3);
    private static final Duration PATIENT_SILENCE = Duration.ofSeconds(5);

    /** For a recorder that is alive, where exactness is forced. */
    private static final Duration EXACT_DEADLINE = Duration.ofMillis(400);

    private static final int FIRST = Abi.SETTINGS_AT_DEADLINE_NS;

    private Deadlines() {}

    /** For an agent that has those of an earlier recorder. */
    public static void replace(ProcessMemory memory, RecordingOptions options) {
        memory.write(Abi.DATA_START + Abi.AGENT_DATA_AT_SETTINGS + FIRST, encode(options));
    }

    static byte[] encode(RecordingOptions options) {
        boolean sumsWaits = !options.waitsForRecorder() && options.mode() != RecordingMode.EXACT;
        return ProcessMemory.littleEndian(Abi.SETTINGS_AT_SUMS_WAITS + Integer.BYTES - FIRST)
                .putLong(deadline(options).toNanos())
                .putLong(Abi.SETTINGS_AT_SILENCE_NS - FIRST, silence(options).toNanos())
                .putInt(Abi.SETTINGS_AT_WAITS_FOR_RECORDER - FIRST, AgentImage.flag(options.waitsForRecorder()))
                .putInt(Abi.SETTINGS_AT_SUMS_WAITS - FIRST, AgentImage.flag(sumsWaits))
                .array();
    }

    /** A waiter notices its deadline late, and then has its own work to do. */
    private static Duration silence(RecordingOptions options) {
        return options.waitsForRecorder()
                ? PATIENT_SILENCE
                : options.stallLimit().multipliedBy(7).dividedBy(10);
    }

    private static Duration deadline(RecordingOptions options) {
        if (options.waitsForRecorder()) {
            return PATIENT_DEADLINE;
        }
        return options.mode() == RecordingMode.EXACT
                ? Collections.max(List.of(silence(options), EXACT_DEADLINE))
                : silence(options);
    }
}
