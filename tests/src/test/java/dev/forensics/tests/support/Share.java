package dev.forensics.tests.support;

import java.util.SplittableRandom;

/** Where cases differ little, bin/test plays a fixed share of them. {@code bin/test-long variants} plays them all. */
public final class Share {
    public static final boolean IS_WHOLE = Boolean.getBoolean("forensics.whole");

    private Share() {}

    /** One case in so many. Its name alone decides, so a new case moves no other. */
    public static boolean includes(String name, int oneIn) {
        return includes(name, 0, oneIn);
    }

    /** Of the variants of one case, which are numbered from zero, exactly one. */
    public static boolean includes(String name, int variant, int variants) {
        return IS_WHOLE || new SplittableRandom(name.hashCode()).nextInt(variants) == variant;
    }
}
