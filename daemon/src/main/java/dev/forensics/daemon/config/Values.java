package dev.forensics.daemon.config;

import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.store.s3.StoreAccess;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The kinds of value that the configuration has. */
final class Values {
    private static final Duration LONGEST = Duration.ofDays(36_500);
    private static final Pattern ADDRESS = Pattern.compile("(?:(\\[[0-9a-fA-F:.]+]|[^:\\s/]+):)?([0-9]{1,5})");
    private static final Pattern SHARE = Pattern.compile("([0-9]+(?:\\.[0-9]+)?|\\.[0-9]+) ?(%?)");

    private Values() {}

    static Function<String, Duration> durationFrom(Duration least) {
        return text -> {
            Duration value = Units.parseDuration(text);
            if (value.compareTo(least) < 0 || value.compareTo(LONGEST) > 0) {
                throw new ForensicsException(
                        text + " is out of range. Use " + Units.formatDuration(least) + " to 36500d.");
            }
            return value;
        };
    }

    static Function<String, Long> bytesFrom(long least, long most) {
        return text -> {
            long value = Units.parseBytes(text);
            if (value < least) {
                throw new ForensicsException(text + " is too small. Use at least " + Units.formatBytes(least) + ".");
            } else if (value > most) {
                throw new ForensicsException(text + " is too large. Use at most " + Units.formatBytes(most) + ".");
            }
            return value;
        };
    }

    static long bytesPerSecond(String text) {
        return isOff(text)
                ? StoreAccess.UNLIMITED
                : bytesFrom(64 << 10, 1L << 40).apply(text.strip().replaceFirst("(?i)\\s*/s$", ""));
    }

    static boolean flag(String text) {
        return switch (word(text)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw new ForensicsException("expected true or false, not " + text + ".");
        };
    }

    static int count(String text) {
        if (!text.strip().matches("[1-9][0-9]{0,8}")) {
            throw new ForensicsException("expected a whole number from 1 up, not " + text + ".");
        }
        return Integer.parseInt(text.strip());
    }

    static double budget(String text) {
        Matcher share = SHARE.matcher(text.strip());
        if (isOff(text)) {
            return Double.POSITIVE_INFINITY;
        } else if (!share.matches() || Double.parseDouble(share.group(1)) == 0) {
            throw new ForensicsException(
                    "expected seconds of waiting per second, such as 0.1 or 10%, or off, not " + text + ".");
        }
        return Double.parseDouble(share.group(1)) / (share.group(2).isEmpty() ? 1 : 100);
    }

    /** Empty for off. A port alone is on loopback. */
    static Optional<InetSocketAddress> address(String text) {
        Matcher parts = ADDRESS.matcher(text.strip());
        if (isOff(text)) {
            return Optional.empty();
        } else if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
            throw new ForensicsException(
                    "expected an address and a port such as 127.0.0.1:9477, or off, not " + text + ".");
        }
        InetSocketAddress address = new InetSocketAddress(
                Objects.requireNonNullElse(parts.group(1), "127.0.0.1"), Integer.parseInt(parts.group(2)));
        if (address.isUnresolved()) {
            throw new ForensicsException("there is no host " + parts.group(1) + ". Use an address of this machine.");
        }
        return Optional.of(address);
    }

    static int user(String text) {
        if (text.strip().matches("[0-9]{1,9}")) {
            return Integer.parseInt(text.strip());
        }
        return Posix.uidOf(text.strip())
                .orElseThrow(() -> new ForensicsException("there is no user " + text + ". Give a name or a uid."));
    }

    private static boolean isOff(String text) {
        return Set.of("off", "none", "false", "no").contains(word(text));
    }

    private static String word(String text) {
        return text.strip().toLowerCase(Locale.ROOT);
    }
}
