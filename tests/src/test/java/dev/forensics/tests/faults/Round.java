package dev.forensics.tests.faults;

import java.util.ArrayList;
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

    /** So many signals, mostly stops since a restart takes seconds, and a full disk after every fortieth. */
    static List<Round> draw(Random random, int signals) {
        List<Round> rounds = new ArrayList<>();
        for (int index = 0; index < signals; index++) {
            rounds.add(new Round(random.nextInt(5) == 0 ? Fault.KILL : Fault.STOP, drawMoment(random)));
            if (index % 40 == 0) {
                rounds.add(new Round(Fault.FULL_DISK, drawMoment(random)));
            }
        }
        return rounds;
    }

    private static Moment drawMoment(Random random) {
        return Moment.values()[random.nextInt(Moment.values().length)];
    }

    @Override
    public String toString() {
        return (fault + " at " + moment).toLowerCase(Locale.ROOT);
    }
}
