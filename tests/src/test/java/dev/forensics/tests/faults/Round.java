package dev.forensics.tests.faults;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** One fault, and what the daemon is doing when it comes. */
record Round(Fault fault, Moment moment) {
    private static final List<Fault> SIGNALS =
            List.of(Fault.KILL, Fault.STOP, Fault.STOP, Fault.STUTTER, Fault.STUTTER);

    enum Fault {
        KILL,
        STOP,
        STUTTER,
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
                new Round(Fault.STUTTER, Moment.CHECKPOINT),
                new Round(Fault.FULL_DISK, Moment.SEAL));
    }

    /** So many signals, mostly stops since a restart takes seconds, and a full disk after every fortieth. */
    static List<Round> draw(Random random, int signals) {
        List<Round> rounds = new ArrayList<>();
        for (int index = 0; index < signals; index++) {
            rounds.add(new Round(SIGNALS.get(random.nextInt(SIGNALS.size())), drawMoment(random)));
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
