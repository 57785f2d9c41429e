package dev.forensics.debug.travel;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.trace.manifest.Manifest;
import java.time.Duration;
import java.util.List;

/** A moment of the window, as people name it. */
public sealed interface Moment {
    /** Reads an event's number, a time since the start of the window, {@code checkpoint:N}, {@code start} or {@code crash}. */
    static Moment parse(String text) {
        if (text.equals("start")) {
            return new Time(Duration.ZERO);
        } else if (text.equals("crash") || text.equals("end")) {
            return new End();
        } else if (text.matches("\\d{1,18}")) {
            return new AtEvent(Long.parseLong(text));
        } else if (text.matches("checkpoint:\\d{1,9}")) {
            return new AtCheckpoint(Integer.parseInt(text.substring(text.indexOf(':') + 1)));
        } else if (text.matches("[\\d.][\\da-z.]*[a-z]")) {
            return new Time(Units.parseDuration(text));
        }
        throw new ForensicsException("'" + text
                + "' is no moment; give an event's number, a time such as 12.5s, checkpoint:N, start or crash");
    }

    void seek(Timeline timeline);

    /** The fatal signal, else the last thing that the process did. */
    record End() implements Moment {
        @Override
        public void seek(Timeline timeline) {
            timeline.seekEnd();
        }
    }

    record AtEvent(long number) implements Moment {
        @Override
        public void seek(Timeline timeline) {
            timeline.seekEvent(number);
        }
    }

    /** As {@code info} numbers them. */
    record AtCheckpoint(int number) implements Moment {
        @Override
        public void seek(Timeline timeline) {
            List<Manifest.CheckpointInfo> all = timeline.manifest().checkpoints();
            if (number < 1 || number > all.size()) {
                throw new ForensicsException(
                        "there is no checkpoint " + number + ": the incident has 1 to " + all.size());
            }
            timeline.seekCheckpoint(all.get(number - 1));
        }
    }

    record Time(Duration sinceStart) implements Moment {
        @Override
        public void seek(Timeline timeline) {
            Duration window = Duration.ofNanos(
                    timeline.manifest().endNs() - timeline.manifest().startNs());
            if (sinceStart.isZero()) {
                timeline.seekStart();
            } else if (sinceStart.compareTo(window) <= 0) {
                timeline.seekTime(timeline.manifest().startNs() + sinceStart.toNanos());
            } else {
                throw new ForensicsException(Units.formatDuration(sinceStart)
                        + " is past the end of the window, which lasts " + Units.formatDuration(window));
            }
        }
    }
}
