package dev.forensics.cli.output;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The share of an exact group's user time in which no other member can run, and the cores that this allows. */
public final class SerialShare {
    private SerialShare() {}

    /** Null for a share of zero, which sets no limit. */
    public static @Nullable Double allowedCores(double share) {
        return share > 0 ? Math.round(10 / share) / 10.0 : null;
    }

    /** Such as "3%, which allows about 33 cores". */
    public static String describe(double share) {
        Double cores = allowedCores(share);
        if (cores == null) {
            return "0%, which sets no limit on cores";
        }
        String count = cores == 1
                ? "one core"
                : String.format(Locale.ROOT, cores < 10 ? "about %.1f cores" : "about %.0f cores", cores);
        return Percent.of(share) + ", which allows " + count;
    }
}
