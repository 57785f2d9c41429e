package dev.forensics.report.inference;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.Quoting;
import dev.forensics.linux.Units;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.x86.dataflow.ValueLocation;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Since when a place has held its value, as far as the checkpoints of an observed stretch show.
 *
 * @param heldSinceNs the value was certainly there by this time, counted from the start of the window
 */
public record MemoryHistory(Outcome outcome, TrailLink link, long heldSinceNs) {
    public enum Outcome {
        /** The link is the last moment at which it held something else. */
        DIFFERED,
        /** It had the value at the end of an exact stretch, where the scene now stands. */
        OLDER_THAN_OBSERVING,
        /** It had the value at the first checkpoint. */
        OLDER_THAN_CHECKPOINTS
    }

    /** The scene stands at an observed checkpoint or at the start of an exact stretch, and may be left anywhere. */
    public static MemoryHistory of(CrashScene scene, int tid, ValueLocation.InMemory place) {
        return new Search(scene, tid, place, scene.value(tid, place), scene.describe(place.address())).run();
    }

    private record Search(CrashScene scene, int tid, ValueLocation.InMemory place, long value, String name) {
        MemoryHistory run() {
            List<CheckpointInfo> checkpoints = scene.checkpoints().soFar();
            int first = checkpoints.size() - 1;
            for (; first > 0 && checkpoints.get(first - 1).observed(); first--) {
                CheckpointInfo earlier = checkpoints.get(first - 1);
                Optional<Long> old = StoredMemory.at(scene.recording(), earlier, scene.serial())
                        .flatMap(memory -> memory.valueAt(place));
                if (!old.equals(Optional.of(value))) {
                    String text = differs("checkpoint " + numberOf(earlier), old)
                            + blurOf(earlier)
                            + heldAt(checkpoints.get(first));
                    return result(Outcome.DIFFERED, linkAt(earlier, text, old), checkpoints.get(first));
                }
            }
            CheckpointInfo oldest = checkpoints.get(first);
            if (!scene.checkpoints().seekExactBefore(oldest)) {
                String text = name + " already held " + Quoting.hex(value) + " at checkpoint " + numberOf(oldest)
                        + ", the first that the process has." + blurOf(oldest);
                return result(Outcome.OLDER_THAN_CHECKPOINTS, linkAt(oldest, text, Optional.of(value)), oldest);
            }
            Optional<Long> old = Optional.of(place)
                    .filter(known -> scene.read(known).length == known.size())
                    .map(known -> scene.value(tid, known));
            if (old.equals(Optional.of(value))) {
                String text = name + " already held " + Quoting.hex(value) + " at the end of an exact stretch, and"
                        + " wherever it can be seen since. It is taken not to have been written in between.";
                return result(Outcome.OLDER_THAN_OBSERVING, linkHere(text, old), oldest);
            }
            String text = differs("the end of an exact stretch", old) + heldAt(oldest);
            return result(Outcome.DIFFERED, linkHere(text, old), oldest);
        }

        private MemoryHistory result(Outcome outcome, TrailLink link, CheckpointInfo held) {
            return new MemoryHistory(outcome, link, scene.sinceStart(held.timeNs() + held.blurNs()));
        }

        private String differs(String when, Optional<Long> old) {
            return "At " + when + ", " + name
                    + old.map(known -> " still held " + Quoting.hex(known)).orElse(" was not mapped") + ".";
        }

        private String heldAt(CheckpointInfo later) {
            return " It held " + Quoting.hex(value) + " at "
                    + (later.reason().equals("final") ? "the end" : "checkpoint " + numberOf(later))
                    + (later.blurNs() > 0 ? ", which is blurred by " + blur(later) : "") + ".";
        }

        private static String blurOf(CheckpointInfo checkpoint) {
            return checkpoint.blurNs() > 0
                    ? " That checkpoint is blurred: its memory was read up to " + blur(checkpoint) + " before or after."
                    : "";
        }

        private static String blur(CheckpointInfo checkpoint) {
            return Units.formatDuration(Duration.ofNanos(checkpoint.blurNs()));
        }

        private int numberOf(CheckpointInfo checkpoint) {
            return scene.checkpoints().numberOf(checkpoint);
        }

        private TrailLink linkAt(CheckpointInfo checkpoint, String text, Optional<Long> old) {
            long timeNs = scene.sinceStart(checkpoint.timeNs());
            return scene.links()
                    .withoutStack(
                            "checkpoint",
                            text,
                            tid,
                            DecodedEvent.NO_NUMBER,
                            "checkpoint:" + numberOf(checkpoint),
                            timeNs)
                    .inferredFrom(evidence(
                            old, numberOf(checkpoint), checkpoint.blurNs() > 0 ? checkpoint.blurNs() / 1e9 : null));
        }

        private TrailLink linkHere(String text, Optional<Long> old) {
            long event = Math.max(1, scene.event() - 1);
            return scene.links()
                    .withoutStack("checkpoint", text, tid, event, Long.toString(event), scene.timeNs())
                    .inferredFrom(evidence(old, null, null));
        }

        private TrailLink.Evidence evidence(Optional<Long> old, @Nullable Integer checkpoint, @Nullable Double blur) {
            return new TrailLink.Evidence(
                    Quoting.hex(place.address()), old.map(Quoting::hex).orElse(null), checkpoint, blur, null, null);
        }
    }
}
