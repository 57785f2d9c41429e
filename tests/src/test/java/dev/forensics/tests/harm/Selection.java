package dev.forensics.tests.harm;

import dev.forensics.record.api.RecordingMode;
import dev.forensics.tests.support.Share;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/** What bin/test-harm asks for. Without it, the services and a fifth of the programs run once, with seed 1. */
final class Selection {
    private static final long FIRST_SEED = Long.getLong("forensics.harm.seed", 1);
    private static final int SEED_COUNT = Integer.getInteger("forensics.harm.seeds", 0);
    private static final String NAMES = System.getProperty("forensics.harm.names", "");

    private Selection() {}

    static boolean isLong() {
        return SEED_COUNT > 0;
    }

    static LongStream seeds() {
        return LongStream.range(FIRST_SEED, FIRST_SEED + Math.max(1, SEED_COUNT));
    }

    static boolean isByName() {
        return !NAMES.isEmpty();
    }

    static boolean includesProgram(String name) {
        return includes(name) && (isLong() || isByName() || Share.includes("harm to " + name, 5));
    }

    static boolean includes(String name) {
        return List.of(NAMES.split(",", -1)).stream().anyMatch(name::contains);
    }

    /** A quarter are observed. The rest get the daemon's default. */
    static RecordingMode modeOf(long seed, String subject) {
        return random(seed, "the mode of " + subject).nextInt(4) == 0 ? RecordingMode.OBSERVE : RecordingMode.AUTO;
    }

    /** The same for one subject whatever else is selected. */
    static SplittableRandom random(long seed, String subject) {
        return new SplittableRandom(seed << Integer.SIZE ^ subject.hashCode());
    }
}
