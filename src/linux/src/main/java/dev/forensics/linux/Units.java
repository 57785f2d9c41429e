package dev.forensics.linux;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations, sizes and CPU levels as people write them, on the command line and in the configuration. */
public final class Units {
    private static final Pattern TERM = Pattern.compile("\\s*(\\d{1,30}(?:\\.\\d{1,30})?|\\.\\d{1,30})\\s*([a-zµ]*)");
    private static final String SIZE_PREFIXES = "kmgtp";
    private static final long SECOND_NS = 1_000_000_000L;

    private Units() {}

    /** Reads {@code 500ms}, {@code 1.5s}, {@code 5 min} or {@code 1h30m}. Only zero may go without a unit. */
    public static Duration parseDuration(String text) {
        String terms = text.strip().toLowerCase(Locale.ROOT);
        if (terms.equals("0")) {
            return Duration.ZERO;
        }
        Matcher term = TERM.matcher(terms);
        BigDecimal nanos = BigDecimal.ZERO;
        do {
            long unit = term.lookingAt() ? nanosOf(term.group(2)) : 0;
            if (unit == 0) {
                throw invalid(text, "is not a duration; write a number and a unit, such as 500ms, 30s, 5m, 1h or 30d");
            }
            nanos = nanos.add(new BigDecimal(term.group(1)).multiply(BigDecimal.valueOf(unit)));
            term.region(term.end(), terms.length());
        } while (term.regionStart() < terms.length());
        return Duration.ofNanos(whole(nanos, text, "is too long; the limit is 292 years"));
    }

    /** Reads {@code 4096}, {@code 2G}, {@code 2GiB} or {@code 512 MB}. Every prefix is a power of 1024. */
    public static long parseBytes(String text) {
        Matcher term = TERM.matcher(text.strip().toLowerCase(Locale.ROOT));
        long unit = term.matches() ? bytesOf(term.group(2)) : 0;
        if (unit == 0) {
            throw invalid(text, "is not a size; write a number and a unit, such as 512MiB or 2G");
        }
        BigDecimal bytes = new BigDecimal(term.group(1)).multiply(BigDecimal.valueOf(unit));
        return whole(bytes, text, "is too large; the limit is 8191PiB");
    }

    /** The level, 2 to 4, of {@code x86-64-vN}, and 5 for {@code native}. */
    public static int parseCpuBaseline(String text) {
        return switch (text.strip().toLowerCase(Locale.ROOT).replace('_', '-')) {
            case "x86-64-v2", "v2" -> 2;
            case "x86-64-v3", "v3" -> 3;
            case "x86-64-v4", "v4" -> 4;
            case "native" -> 5;
            default -> throw invalid(text, "is not a CPU baseline; use x86-64-v2, x86-64-v3, x86-64-v4 or native");
        };
    }

    /** Such as {@code 512 B} or {@code 1.5 GiB}. */
    public static String formatBytes(long bytes) {
        double value = (double) bytes;
        int prefix = -1;
        while (Math.abs(value) >= 1023.95 && prefix < SIZE_PREFIXES.length() - 1) {
            value /= 1024;
            prefix++;
        }
        return prefix < 0
                ? bytes + " B"
                : tenths(value) + " " + Character.toUpperCase(SIZE_PREFIXES.charAt(prefix)) + "iB";
    }

    /** Such as {@code 250ms}, {@code 58.2s}, {@code 5m} or {@code 1h30m}: rounded, and readable by the parser. */
    public static String formatDuration(Duration duration) {
        if (duration.isNegative()) {
            return "-" + formatDuration(duration.negated());
        }
        long seconds = duration.toSeconds();
        if (seconds >= 86_400) {
            return twoUnits(duration.toDays(), "d", duration.toHoursPart(), "h");
        } else if (seconds >= 3600) {
            return twoUnits(duration.toHours(), "h", duration.toMinutesPart(), "m");
        } else if (seconds >= 60) {
            return twoUnits(duration.toMinutes(), "m", duration.toSecondsPart(), "s");
        }
        long nanos = duration.toNanos();
        if (nanos == 0 || nanos >= SECOND_NS) {
            return tenths(nanos / 1e9) + "s";
        }
        return nanos >= 1_000_000 ? tenths(nanos / 1e6) + "ms" : tenths(nanos / 1e3) + "us";
    }

    private static long nanosOf(String unit) {
        return switch (unit) {
            case "ns" -> 1;
            case "us", "µs", "usec" -> 1000;
            case "ms", "msec", "millisecond", "milliseconds" -> 1_000_000;
            case "s", "sec", "secs", "second", "seconds" -> SECOND_NS;
            case "m", "min", "mins", "minute", "minutes" -> 60 * SECOND_NS;
            case "h", "hr", "hrs", "hour", "hours" -> 3600 * SECOND_NS;
            case "d", "day", "days" -> 86_400 * SECOND_NS;
            case "w", "week", "weeks" -> 7 * 86_400 * SECOND_NS;
            default -> 0;
        };
    }

    private static long bytesOf(String unit) {
        if (unit.matches("|b|bytes?")) {
            return 1;
        }
        return unit.matches("[kmgtp]i?b?") ? 1L << (10 * (SIZE_PREFIXES.indexOf(unit.charAt(0)) + 1)) : 0;
    }

    private static long whole(BigDecimal value, String text, String whenTooLarge) {
        if (value.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
            throw invalid(text, whenTooLarge);
        }
        return value.setScale(0, RoundingMode.HALF_UP).longValue();
    }

    private static String tenths(double value) {
        return BigDecimal.valueOf(Math.round(value * 10), 1)
                .stripTrailingZeros()
                .toPlainString();
    }

    private static String twoUnits(long major, String majorUnit, int minor, String minorUnit) {
        return major + majorUnit + (minor == 0 ? "" : minor + minorUnit);
    }

    private static ForensicsException invalid(String text, String problem) {
        return new ForensicsException("'" + SafeText.escape(text) + "' " + problem);
    }
}
