package dev.forensics.cli.doctor;

import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.record.CommandRecording;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.replay.ReplayOptions;
import dev.forensics.replay.ReplayResult;
import dev.forensics.replay.Replayer;
import dev.forensics.trace.incident.IncidentFile;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Records a shell that prints its pid and the time, and checks that replay prints the same. */
public final class RecordReplayCheck {
    private static final List<String> COMMAND = List.of("/bin/sh", "-c", "echo $$; date +%s.%N");
    private static final long DEADLINE_SECONDS = 60;
    private static final String FIX = "fix the failures above; if there are none, report this output as a bug";

    private RecordReplayCheck() {}

    public static List<Finding> run() {
        try (Scratch scratch = Scratch.create("doctor")) {
            Path incident = scratch.path().resolve("trial.incident");
            byte[] printed = record(scratch.path().resolve("ring"), incident);
            return List.of(Finding.ok("record", "recorded a shell and its child"), replay(incident, printed));
        } catch (ForensicsException e) {
            return List.of(
                    Finding.failed("record", String.valueOf(e.getMessage()), FIX), Finding.skipped("replay", "record"));
        }
    }

    private static byte[] record(Path ring, Path incident) {
        try (Descriptor output = Descriptor.memoryFile("output", 0);
                CommandRecording recording =
                        new CommandRecording("doctor", ring, new RecordingOptions(), warning -> {})) {
            recording.start(new CommandRecording.Command(
                    COMMAND, List.of("PATH=/usr/bin:/bin"), Map.of(Terminal.STDOUT, output.number()), null));
            if (!recording
                    .allEnded()
                    .completeOnTimeout(false, DEADLINE_SECONDS, TimeUnit.SECONDS)
                    .join()) {
                throw new ForensicsException("the recorded shell did not end within " + DEADLINE_SECONDS + " s");
            }
            int status = recording.awaitEnd();
            if (status != 0) {
                throw new ForensicsException("the recorded shell ended with status " + status);
            }
            recording.seal(incident);
            return output.readAll();
        }
    }

    private static Finding replay(Path incident, byte[] printed) {
        ByteArrayOutputStream replayed = new ByteArrayOutputStream();
        try (IncidentFile file = IncidentFile.open(incident)) {
            ReplayResult result = Replayer.replay(
                    file, new ReplayOptions(0, 0, replayed, OutputStream.nullOutputStream(), warning -> {}));
            if (!result.isFaithful()) {
                return Finding.failed(
                        "replay", "diverged in " + result.divergences().get(0).describe(), FIX);
            }
            return Arrays.equals(replayed.toByteArray(), printed)
                    ? Finding.ok(
                            "replay", "faithful, with the same output, over " + Words.count(result.events(), "event"))
                    : Finding.failed("replay", "printed something other than the recorded run", FIX);
        } catch (ForensicsException e) {
            return Finding.failed("replay", String.valueOf(e.getMessage()), FIX);
        }
    }
}
