package dev.forensics.tests.faults;

import java.util.List;
import java.util.Locale;
import java.util.Random;

/** One fault, and what the daemon is doing when it comes. */
record Round(Fault fault, Moment moment) {
    enum Fault {
        KILL,
        STOP,
        FULL_DISK
    }

    enum Moment {
        ANY,
        ATTACH,
        EXEC,
        RELOAD,
        CHECKPOINT,
        SEAL
    }

    /** For CI. */
    static List<Round> few() {
        return List.of(
                new Round(Fault.STOP, Moment.EXEC),
                new Round(Fault.KILL, Moment.ATTACH),
                new Round(Fault.STOP, Moment.CHECKPOINT),
                new Round(Fault.FULL_DISK, Moment.SEAL));
    }

    /** Stops are the most frequent, since a restart takes seconds. */
    static Round draw(Random random) {
        int percent = random.nextInt(100);
        Fault fault = percent < 25 ? Fault.KILL : percent < 95 ? Fault.STOP : Fault.FULL_DISK;
        return new Round(fault, Moment.values()[random.nextInt(Moment.values().length)]);
    }

    @Override
    public String toString() {
        return (fault + " at " + moment).toLowerCase(Locale.ROOT);
    }
}
