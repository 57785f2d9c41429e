package dev.forensics.daemon.config;

import dev.forensics.linux.ForensicsException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The {@code exit-codes} setting.
 *
 * @param keepsFailures {@code auto}: the failing exits of main processes and of long-lived workers
 * @param ofAnyProcess the codes that count whichever process exits with them
 */
public record ExitCodes(boolean keepsFailures, Set<Integer> ofAnyProcess) {
    static final ExitCodes AUTO = new ExitCodes(true, Set.of());

    private static final Set<Integer> NONZERO =
            IntStream.rangeClosed(1, 255).boxed().collect(Collectors.toUnmodifiableSet());

    static ExitCodes parse(String text) {
        String code = text.strip().toLowerCase(Locale.ROOT);
        if (code.equals("auto")) {
            return AUTO;
        } else if (code.equals("nonzero") || code.equals("non-zero")) {
            return new ExitCodes(false, NONZERO);
        } else if (!code.matches("[0-9]{1,3}") || Integer.parseInt(code) > 255) {
            throw new ForensicsException(
                    "expected auto, nonzero, or codes up to 255 such as [1, 70], not " + text + ".");
        }
        return new ExitCodes(false, Set.of(Integer.parseInt(code)));
    }

    static ExitCodes union(List<ExitCodes> all) {
        return new ExitCodes(
                all.stream().anyMatch(ExitCodes::keepsFailures),
                all.stream().flatMap(codes -> codes.ofAnyProcess.stream()).collect(Collectors.toUnmodifiableSet()));
    }

    String describe() {
        if (ofAnyProcess.equals(NONZERO)) {
            return "nonzero";
        }
        String codes = new TreeSet<>(ofAnyProcess).toString();
        return !keepsFailures ? codes : ofAnyProcess.isEmpty() ? "auto" : "auto and " + codes;
    }
}
